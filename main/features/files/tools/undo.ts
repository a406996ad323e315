import { dirname } from 'node:path'
import { z } from 'zod'
import { lstatOf } from '../../../core/confinement/guards.ts'
import { ClientFileView } from '../../../core/files/client-file-view.ts'
import { countOf } from '../../../core/files/limits.ts'
import { defineTool, type PlanContext, replyWithNote, type Tool } from '../../../core/gate/tool.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { statOf } from '../../../lib/disk/pinned.ts'
import type { OwnAction } from '../../../model/action.ts'
import type { Block } from '../../../model/request.ts'
import { type Change, inverseOf, pathsOf, topsOf } from '../changes/change.ts'
import { describeStep } from '../changes/describe.ts'
import { drawUndo, obstacleTo } from '../changes/undo.ts'
import { unknownChange } from '../changes/undo-store.ts'
import { diffBlocks } from './diff-blocks.ts'
import { CHANGES, changeReply, makeChange, type Parts } from './parts.ts'
import { assertNoRootIn, permitted, touchesForPlan } from './tree-check.ts'
import { listOf, previewTree } from './tree-preview.ts'

interface UndoPlan extends FilesAction {
  changeId: string
}

function writing(path: string, fileView: ClientFileView): Touch {
  return { path, access: 'write', nature: fileView.natureOf(path) }
}

/** Each move, as its undo would make it. */
function movesBack({ steps }: Change, fileView: ClientFileView): [source: Touch, target: Touch][] {
  return steps
    .filter((step) => step.op === 'move')
    .map(({ path, to }) => [
      { ...writing(to, fileView), isFolder: lstatOf(to)?.isDirectory() ?? false },
      writing(path, fileView),
    ])
}

/** Everything is judged as it is now: the allowlist and the hidden patterns may have changed since. */
async function touchesOf(change: Change, fileView: ClientFileView): Promise<Touch[]> {
  const pace = new TimeSlicer()
  const paths = pathsOf(change.steps)
  const tops = new Set(topsOf(paths))
  const touches: Touch[] = []
  for (const path of paths) {
    await pace.step()
    const touch = writing(path, fileView)
    if (tops.has(path) || touch.nature !== fileView.natureOf(dirname(path))) touches.push(touch)
  }
  for (const [source, target] of movesBack(change, fileView))
    touches.push(...(await touchesForPlan(source, target, fileView, pace)))
  return touches
}

export function undoTool(parts: Parts): Tool {
  const { places, changes, worker } = parts
  const fileViewOf = (context: PlanContext): ClientFileView => new ClientFileView(places, context)

  return defineTool({
    name: 'fs_undo',
    description:
      'Undo one of your fs_* changes, unless its files changed since. The undo has a change_id too.',
    input: z.strictObject({ change_id: z.string() }),
    annotations: CHANGES,
    async plan({ change_id: changeId }, context): Promise<UndoPlan | (OwnAction & { changeId: string })> {
      using stored = await changes.open(changeId)
      if (stored.change.clientId !== context.client.id) throw unknownChange(changeId)
      const touches = await touchesOf(stored.change, fileViewOf(context))
      return touches.length > 0 ? { kind: 'files', touches, changeId } : { kind: 'own', changeId }
    },
    summary(plan, context) {
      const [first, ...others] = plan.kind === 'files' ? plan.touches : []
      if (!first) return 'undo a change that did nothing'
      return `undo its change of ${fileViewOf(context).forUser(first.path)}${others.length > 0 ? ` and ${countOf(others.length, 'other path')}` : ''}`
    },
    async preview(plan, context) {
      if (plan.kind === 'own') return []
      using stored = await changes.open(plan.changeId)
      const { change, pack } = stored
      const fileView = fileViewOf(context)
      const doubts = { touches: plan.touches, policy: context.policy }
      const obstacle = await obstacleTo(change)
      const blocks: Block[] = obstacle ? [{ kind: 'warning', text: obstacle }] : []
      // The request lists the plan's paths, which leave out what lies in a folder.
      const planned = new Set(plan.touches.map(({ path }) => path))
      const below = pathsOf(change.steps).filter((path) => !planned.has(path))
      if (below.length > 0) blocks.push(listOf('In its folders', below, fileView))
      // What is moved back may have been changed since, so it is shown as it is now.
      for (const [source, target] of obstacle ? [] : movesBack(change, fileView))
        blocks.push(...(await previewTree(source, target, fileView, worker, doubts)))
      const diffs = change.steps
        .map(inverseOf)
        .reverse()
        .map((step) => ({
          path: step.path,
          diff: () => describeStep(step, pack, worker, (path) => fileView.forUser(path)),
        }))
      return [...blocks, ...(await diffBlocks(diffs, doubts))]
    },
    async run(plan, context) {
      if (plan.kind === 'own')
        return replyWithNote([], [`${plan.changeId} changed nothing, so there is nothing to undo.`])
      using stored = await changes.open(plan.changeId)
      const { change, pack } = stored
      const fileView = fileViewOf(context)
      const { id } = await makeChange(parts, plan, context, async (draft) => {
        for (const step of change.steps) {
          if (step.op === 'put' && step.after?.kind === 'folder') assertNoRootIn(step.path, fileView)
        }
        for (const [source, target] of movesBack(change, fileView)) {
          if (statOf(source.path)) await permitted(plan, source, target, fileView, draft.pace, context)
        }
        await drawUndo(change, pack, draft)
      })
      context.noteOutcome({ undoes: change.id })
      return changeReply(`Undid ${change.id}.`, id)
    },
  })
}
