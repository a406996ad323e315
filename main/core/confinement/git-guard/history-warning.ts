// Hiding a file does not hide what was committed of it, so the user is told when git tracks a hidden file.
import { join } from 'node:path'
import { expected } from '../../../lib/diagnostics.ts'
import type { Notices } from '../../health/notices.ts'
import { abbreviateHome, isInside } from '../../host/paths.ts'
import { foldersBetween } from '../guards.ts'
import { trackedPaths } from './tracked-paths.ts'

const ID = 'hidden-in-history'
const MOST_LINES = 12

export type WarnOfHistory = (repositories: readonly string[], hidden: readonly string[]) => Promise<void>

/** Names each file once while the app runs. */
export function createHistoryWarning(home: string, notices: Notices): WarnOfHistory {
  const told = new Set<string>()
  let unread: string[] = []

  async function trackedAmong(root: string, hidden: readonly string[]): Promise<string[]> {
    const inside = new Set(hidden.filter((path) => isInside(path, root)))
    if (inside.size === 0) return []
    const isHidden = (path: string): boolean =>
      inside.has(path) || foldersBetween(root, path).some((folder) => inside.has(folder))
    const names = await trackedPaths(root, (name) => isHidden(`${root}/${name}`)).catch(
      expected('Git cannot use an index that is damaged or gone either'),
    )
    return (names ?? []).map((name) => join(root, name))
  }

  return async (repositories, hidden) => {
    const tracked: string[][] = []
    for (const root of repositories) tracked.push(await trackedAmong(root, hidden))
    const added = tracked.flat().filter((path) => !told.has(path))
    if (added.length === 0) return
    for (const path of added) told.add(path)
    unread = [...(notices.list().some(({ id }) => id === ID) ? unread : []), ...added]
    const more = unread.length - MOST_LINES
    notices.show({
      id: ID,
      tone: 'warning',
      title: "Git's history holds a file that you have hidden",
      lines: [
        ...unread.slice(0, MOST_LINES).map((path) => abbreviateHome(path, home)),
        ...(more > 0 ? [`And ${more} more.`] : []),
        'A client cannot read the file on disk, but it can read every committed or staged version with git. If one of those holds a secret, replace the secret.',
      ],
    })
  }
}
