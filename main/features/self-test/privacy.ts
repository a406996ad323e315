// A cause quotes what programs printed, and the report goes into public bug reports. The steps run with
// none of the user's environment or files, which leaves paths and names to take out.
import { hostname } from 'node:os'
import { plainText } from '../../../preload/visible-text.ts'
import { realOrSame } from '../../core/confinement/places.ts'
import type { Paths } from '../../core/host/paths.ts'
import { account } from '../../core/processes/environment.ts'

const LONGEST_CAUSE = 600

/** Gives one line of limited length. */
export function withoutPrivateText(text: string, { home, app, cache }: Paths, scratchHome = ''): string {
  const host = hostname()
  const labels = new Map([
    [account().username, '<user>'],
    [host, '<host>'],
    [host.split('.')[0] ?? '', '<host>'],
    [app, '<app>'],
    [realOrSame(cache), '<cache>'],
    [home, '<home>'],
    [scratchHome, '<scratch>'],
  ])
  // The longest first, since one path may lie in another and hold the user's name.
  const names = [...labels.keys()].filter((name) => /[^/]/.test(name)).sort((a, b) => b.length - a.length)
  const anyName = names.map((name) => `(${RegExp.escape(name)})`).join('|')
  const cleaned = text.replace(
    new RegExp(`(?<![\\p{L}\\d])(?:${anyName})(?![\\p{L}\\d])`, 'giu'),
    (_, ...groups: unknown[]) => labels.get(names[groups.findIndex(Boolean)] ?? '') ?? '',
  )
  return plainText(cleaned.replace(/\s+/g, ' ').trim(), LONGEST_CAUSE)
}
