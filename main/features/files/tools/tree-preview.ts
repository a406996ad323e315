// What a request shows of a move, a copy or a deletion.

import type { ClientFileView } from '../../../core/files/client-file-view.ts'
import { nameInDiff } from '../../../core/files/diff.ts'
import { isInside } from '../../../core/host/paths.ts'
import type { Touch } from '../../../core/permissions/files.ts'
import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { messageOf } from '../../../model/failure.ts'
import type { Block } from '../../../model/request.ts'
import { diffFiles } from '../changes/describe.ts'
import { readWhole, targetOf } from '../changes/entries.ts'
import type { TextWorker } from '../text/text-worker.ts'
import { type DoubtfulPathCheck, diffBlocks, type PathDiff } from './diff-blocks.ts'
import { reachOf } from './tree-check.ts'

export function listOf(label: string, paths: readonly string[], fileView: ClientFileView): Block {
  return { kind: 'list', label, items: paths.map((path) => ({ text: fileView.forUser(path) })) }
}

export async function previewTree(
  source: Touch,
  target: Touch | undefined,
  fileView: ClientFileView,
  worker: TextWorker,
  doubts: DoubtfulPathCheck,
): Promise<Block[]> {
  try {
    const { nodes, sensitive } = await reachOf(source, target, fileView, new TimeSlicer())
    const paths = nodes.map(({ path }) => path)
    const list = source.isFolder ? [listOf('The folder and all that is in it', paths, fileView)] : []
    if (!target) return list
    // Putting a file where it executes later is as good as writing it there, so its content is shown.
    const guarded = target.nature === 'executes-later' ? [target] : sensitive
    const diffs = nodes.flatMap(({ path, kind }): PathDiff[] => {
      const placed = target.path + path.slice(source.path.length)
      if (kind === 'folder' || !guarded.some((touch) => isInside(placed, touch.path))) return []
      const name = fileView.forUser(placed)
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
