// Tells the user about files that execute later and were written, or may have been, from a sandbox.
import type { Core } from '../core.ts'
import { abbreviateHome } from '../paths.ts'

const NOTICE = 'executes-later'
const MOST_LINES = 12

export function createSlipReporter({
  paths,
  notices,
  audit,
}: Pick<Core, 'paths' | 'notices'> & { audit: Pick<Core['audit'], 'note'> }): (
  owner: string,
  files: string[],
) => void {
  let unread: string[] = []
  return (owner, files) => {
    if (!notices.list().some(({ id }) => id === NOTICE)) unread = []
    const names = files.map((file) => abbreviateHome(file, paths.home))
    const title = 'A file that executes later changed while a confined command was running'
    audit.note({ kind: 'system', summary: `${title}: ${names.join(', ')}`, detail: { owner, files } })
    if (names.every((name) => unread.includes(name))) return

    // The first stay on top, so that a flood of others cannot push one out of sight.
    unread = [...new Set([...unread, ...names])]
    const more = unread.length - MOST_LINES
    const lines = [
      ...unread.slice(0, MOST_LINES),
      ...(more > 0 ? [`And ${more} more, which the audit log names.`] : []),
      'Read it before you use git, an editor or an AI client there: what it names runs outside the sandbox.',
    ]
    notices.show({ id: NOTICE, tone: 'warning', title, lines })
  }
}
