// Turns a stored change around. The undo is a change like any other, so it can be undone too.

import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { stampOf, statOf } from '../../../lib/disk/pinned.ts'
import { childrenOf } from '../../../lib/disk/tree.ts'
import { Failure } from '../../../model/failure.ts'
import { type Change, type Entry, inverseOf, type Put, type Step } from './change.ts'
import type { ChangeDraft } from './draft.ts'
import { isAsLeft } from './entries.ts'
import type { ChangeFile } from './pack.ts'

function isImplied(step: Step): boolean {
  return step.op === 'put' && step.implied === true
}

async function firstAltered(steps: readonly Step[], pace: TimeSlicer): Promise<Step | undefined> {
  const paths = new Set(steps.map(({ path }) => path))
  for (const step of steps) {
    await pace.step()
    if (isImplied(step)) continue
    if (!(await isAsLeft(step).catch(() => false))) return step
    if (step.op !== 'put' || step.after?.kind !== 'folder') continue
    if ((await childrenOf(step.path, pace)).some(({ path }) => !paths.has(path))) return step
  }
  return undefined
}

/** Why the change cannot be undone now, or null. */
export async function obstacleTo({ steps }: Change, pace = new TimeSlicer()): Promise<string | null> {
  if (steps.length === 0) return null
  const altered = await firstAltered(steps, pace)
  if (!altered) return null
  if (!(await firstAltered(steps.map(inverseOf), pace))) return 'This change has already been undone.'
  return changedSince(altered.op === 'move' ? `${altered.to} or ${altered.path}` : altered.path)
}

function changedSince(what: string): string {
  return `${what} has changed since, and undoing would lose that. Undo the later changes first, or edit it.`
}

async function undoPut(
  { path, before, after, implied }: Put,
  pack: ChangeFile,
  draft: ChangeDraft,
): Promise<void> {
  const found = await draft.find(path)
  if (implied && (found.entry?.kind ?? null) !== (after?.kind ?? null)) return
  const hashOf = (entry: Entry | null): string | undefined =>
    entry?.kind === 'file' ? entry.content.hash : entry?.kind
  if (hashOf(found.entry) !== hashOf(after)) throw new Failure('conflict', changedSince(path))
  if (before?.kind !== 'file') return draft.put(path, found, before, implied)

  const content = await draft.keep(pack.chunks(before.content), before.content.size)
  if (content.hash !== before.content.hash) {
    throw new Failure('unavailable', `The stored copy of ${path} is damaged, so nothing was undone.`)
  }
  // A mode that the change did not set stays as it is now.
  const keepsMode = after?.kind === 'file' && after.mode === before.mode
  const mode = keepsMode && found.entry?.kind === 'file' ? found.entry.mode : before.mode
  draft.put(path, found, { kind: 'file', mode, content })
}

export async function drawUndo(change: Change, pack: ChangeFile, draft: ChangeDraft): Promise<void> {
  const obstacle = await obstacleTo(change, draft.pace)
  if (obstacle) throw new Failure('conflict', obstacle)
  for (const step of change.steps.toReversed()) {
    if (step.op === 'put') {
      await undoPut(step, pack, draft)
      continue
    }
    const inverse = inverseOf(step)
    if (inverse.op === 'move') draft.makeParents(inverse.to)
    draft.steps.push(inverse)
    draft.stamps.set(inverse.path, stampOf(statOf(inverse.path)))
  }
}
