// Tells the user which allowed folders are guarded in a slower way, and in which commands are refused.

import { MORE_WATCHES } from '../../lib/watch.ts'
import type { Failure } from '../../model/failure.ts'
import type { Check } from '../../model/health.ts'
import { abbreviateHome } from '../host/paths.ts'
import type { WatchGap } from './survey.ts'

const CHECK = { id: 'guards', title: 'Hidden and protected files' }

/** Both maps go by the allowed folder's path. */
export function checkSurveys(
  failures: ReadonlyMap<string, Failure>,
  shortfalls: ReadonlyMap<string, WatchGap>,
  home: string,
): Check {
  const sentences = [
    ...[...failures].map(
      ([root, { message }]) =>
        `Confined commands that can reach ${abbreviateHome(root, home)} are refused. ${message.replace('The user must', 'You must')}`,
    ),
    ...[...shortfalls].flatMap(([root, shortfall]) => describe(abbreviateHome(root, home), shortfall, home)),
  ]
  if (sentences.length === 0)
    return { ...CHECK, state: 'ok', detail: 'No allowed folder has met a limit of size or of file watches.' }
  const lacksWatches = shortfalls.values().some(({ unwatched }) => unwatched > 0)
  return {
    ...CHECK,
    state: failures.size > 0 ? 'failed' : 'warning',
    detail: sentences.join(' '),
    ...(lacksWatches && { mend: `Allow narrower folders. ${MORE_WATCHES}` }),
  }
}

/** It gives no counts, which would redraw the banner with every new folder. */
function describe(root: string, shortfall: WatchGap, home: string): string[] {
  const { unwatched, cause, canLag, hasForgotten, unreadable } = shortfall
  const checked = canLag
    ? 'A repository or a hidden file that appears in one of them can be open to commands until the next check, which may take some seconds.'
    : 'They are checked before each command, and about twice a second while one runs.'
  return [
    ...(unwatched > 0 ? [`${cause}, so some folders in ${root} are not watched. ${checked}`] : []),
    ...(hasForgotten
      ? [
          `${root} has too many folders to follow. All that was in it when the sandbox started is guarded, but a repository or a hidden file that appears later far down in it may not be.`,
        ]
      : []),
    ...(unreadable
      ? [
          `Nothing in ${abbreviateHome(unreadable, home)} is protected until it has a name that is valid UTF-8.`,
        ]
      : []),
  ]
}
