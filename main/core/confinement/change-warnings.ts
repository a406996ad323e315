// Tells the user about protected files that were written, or may have been, from a sandbox.

import type { Recorder } from '../audit/entry.ts'
import type { Notices } from '../health/notices.ts'
import type { Paths } from '../host/paths.ts'
import { abbreviateHome } from '../host/paths.ts'

const MOST_LINES = 12

interface ChangeWarning {
  id: string
  title: string
  advice: string
}

export const EXECUTES_LATER_WARNING: ChangeWarning = {
  id: 'executes-later',
  title: 'A file that executes later changed while a confined command was running',
  advice:
    'Read it before you use git, an editor or an AI client there: what it names runs outside the sandbox.',
}

export const CREDENTIAL_STORE_WARNING: ChangeWarning = {
  id: 'new-credential-store',
  title: 'A credential store appeared while a confined command was running',
  advice:
    'It is hidden from commands now. If you did not make it, read it before you use its tool: it can name a program to run, or a server to trust.',
}

export function createChangeReporter(
  { paths, notices, audit }: { paths: Paths; notices: Notices; audit: Pick<Recorder, 'note'> },
  { id, title, advice }: ChangeWarning,
): (owner: string, files: string[]) => void {
  let unread: string[] = []
  return (owner, files) => {
    if (!notices.list().some((notice) => notice.id === id)) unread = []
    const names = files.map((file) => abbreviateHome(file, paths.home))
    audit.note({ kind: 'system', summary: `${title}: ${names.join(', ')}`, detail: { owner, files } })
    if (names.every((name) => unread.includes(name))) return

    // The first stay on top, so that a flood of others cannot push one out of sight.
    unread = [...new Set([...unread, ...names])]
    const more = unread.length - MOST_LINES
    const lines = [
      ...unread.slice(0, MOST_LINES),
      ...(more > 0 ? [`And ${more} more, which the audit log names.`] : []),
      advice,
    ]
    notices.show({ id, tone: 'warning', title, lines })
  }
}
