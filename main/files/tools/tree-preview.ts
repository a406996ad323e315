// What a request shows of a move, a copy or a deletion.
import { messageOf } from '../../failure.ts'
import type { Touch } from '../../gate/action.ts'
import type { Block } from '../../gate/request.ts'
import { isInside } from '../../paths.ts'
import { diffFiles, joinDiffs } from '../changes/describe.ts'
import { readWhole, targetOf } from '../changes/entries.ts'
import { Pace } from '../disk/bytes.ts'
import type { Node } from '../disk/tree.ts'
import { countOf } from '../limits.ts'
import type { Sight } from '../sight.ts'
import { nameInDiff } from '../text/diff.ts'
import type { TextWorker } from '../text/text-worker.ts'
import { reachOf } from './reach.ts'
import { diffBlocks } from './rewrite.ts'

const MAX_LISTED = 40

function listOf(nodes: readonly Node[], sight: Sight): Block {
  const names = nodes.slice(0, MAX_LISTED).map(({ path }) => nameInDiff(sight.forUser(path)))
  if (nodes.length > MAX_LISTED) names.push(`and ${nodes.length - MAX_LISTED} more`)
  return { kind: 'code', label: countOf(nodes.length, 'entry', 'entries'), text: names.join('\n') }
}

export async function previewTree(
  source: Touch,
  target: Touch | undefined,
  sight: Sight,
  worker: TextWorker,
): Promise<Block[]> {
  try {
    const { nodes, sensitive } = await reachOf(source, target, sight, new Pace())
    const list = source.isFolder ? [listOf(nodes, sight)] : []
    if (!target) return list
    // Putting a file where it executes later is as good as writing it there, so its content is shown.
    const guarded = target.nature === 'executes-later' ? [target] : sensitive
    const diff = await joinDiffs(nodes, async ({ path, kind }) => {
      const placed = target.path + path.slice(source.path.length)
      if (kind === 'folder' || !guarded.some((touch) => isInside(placed, touch.path))) return ''
      const name = sight.forUser(placed)
      if (kind === 'link') return `Create the symlink ${nameInDiff(name)} to ${nameInDiff(targetOf(path))}\n`
      return diffFiles(worker, name, null, (await readWhole(path))?.bytes ?? null)
    })
    return [...(diff.diff ? diffBlocks(diff) : []), ...list]
  } catch (error) {
    return [{ kind: 'warning', text: `What this would change cannot be shown. ${messageOf(error)}` }]
  }
}
