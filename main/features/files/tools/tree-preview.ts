// What a request shows of a move, a copy or a deletion.

import { nameInDiff } from '../../../core/files/diff.ts'
import type { Sight } from '../../../core/files/sight.ts'
import { isInside } from '../../../core/host/paths.ts'
import type { Touch } from '../../../core/permissions/files.ts'
import { Pace } from '../../../lib/disk/bytes.ts'
import { messageOf } from '../../../model/failure.ts'
import type { Block } from '../../../model/request.ts'
import { diffFiles } from '../changes/describe.ts'
import { readWhole, targetOf } from '../changes/entries.ts'
import type { TextWorker } from '../text/text-worker.ts'
import { type Doubts, diffBlocks, type PathDiff } from './diff-blocks.ts'
import { reachOf } from './reach.ts'

export function listOf(label: string, paths: readonly string[], sight: Sight): Block {
  return { kind: 'list', label, items: paths.map((path) => ({ text: sight.forUser(path) })) }
}

export async function previewTree(
  source: Touch,
  target: Touch | undefined,
  sight: Sight,
  worker: TextWorker,
  doubts: Doubts,
): Promise<Block[]> {
  try {
    const { nodes, sensitive } = await reachOf(source, target, sight, new Pace())
    const paths = nodes.map(({ path }) => path)
    const list = source.isFolder ? [listOf('The folder and all that is in it', paths, sight)] : []
    if (!target) return list
    // Putting a file where it executes later is as good as writing it there, so its content is shown.
    const guarded = target.nature === 'executes-later' ? [target] : sensitive
    const diffs = nodes.flatMap(({ path, kind }): PathDiff[] => {
      const placed = target.path + path.slice(source.path.length)
      if (kind === 'folder' || !guarded.some((touch) => isInside(placed, touch.path))) return []
      const name = sight.forUser(placed)
      const diff = async (): Promise<string> =>
        kind === 'link'
          ? `Create the symlink ${nameInDiff(name)} to ${nameInDiff(targetOf(path))}\n`
          : diffFiles(worker, name, null, (await readWhole(path))?.bytes ?? null)
      return [{ path: placed, diff }]
    })
    return [...list, ...(await diffBlocks(diffs, doubts))]
  } catch (error) {
    return [{ kind: 'warning', text: `What this would change cannot be shown. ${messageOf(error)}` }]
  }
}
