import { basename, join } from 'node:path'
import { z } from 'zod'
import { lstatOf } from '../../../core/confinement/guards.ts'
import { ClientFileView, pathInput } from '../../../core/files/client-file-view.ts'
import { countOf } from '../../../core/files/limits.ts'
import { defineTool, type RunContext, type Tool } from '../../../core/gate/tool.ts'
import { isInside } from '../../../core/host/paths.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { causedBy } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import type { Change } from '../changes/change.ts'
import type { ChangeDraft } from '../changes/draft.ts'
import { MODE } from './mode.ts'
import { assertFree, drawChmod, drawMkdir, drawRename, drawTransfer } from './operations.ts'
import { CHANGES, changeReply, makeChange, type Parts } from './parts.ts'
import { permitted, touchesForPlan } from './tree-check.ts'
import { previewTree } from './tree-preview.ts'

const input = z.strictObject({
  action: z.enum(['move', 'copy', 'delete', 'mkdir', 'chmod']),
  path: pathInput,
  to: pathInput.optional(),
})
type Input = z.infer<typeof input>

interface ManagePlan extends FilesAction {
  action: Input['action']
  source: Touch
  /** For a move or a copy. */
  target?: Touch
  mode?: string
}

const DONE = {
  move: 'Moved',
  copy: 'Copied',
  delete: 'Deleted',
  mkdir: 'Made the folder',
  chmod: 'Changed the mode of',
}
const WANTED = {
  move: 'move',
  copy: 'copy',
  delete: 'delete',
  mkdir: 'make the folder',
  chmod: 'change the mode of',
}

function objectOf({ source, target, mode }: ManagePlan, nameOf: (path: string) => string): string {
  const to = target ? nameOf(target.path) : mode
  return nameOf(source.path) + (to ? ` to ${to}` : '')
}

async function planOf({ action, path, to }: Input, fileView: ClientFileView): Promise<ManagePlan> {
  if ((to === undefined) !== (action === 'delete' || action === 'mkdir')) {
    throw new Failure(
      'invalid_input',
      to === undefined ? `${action} needs "to".` : `${action} takes no "to".`,
    )
  }
  const source = fileView.touchAny(
    path,
    action === 'copy' ? 'read' : 'write',
    action !== 'move' && action !== 'delete',
  )
  if (action === 'mkdir') return { kind: 'files', touches: [source], action, source }
  if (action === 'chmod') {
    if (!MODE.test(to ?? ''))
      throw new Failure(
        'invalid_input',
        'For chmod, "to" is a mode such as 644, +x or go-w. Set-ID bits are not offered.',
      )
    return { kind: 'files', touches: [source], action, source, mode: to }
  }
  const target = to === undefined ? undefined : targetOf(to, path, source, fileView)
  const below = await touchesForPlan(source, target, fileView, new TimeSlicer())
  return {
    kind: 'files',
    touches: [source, ...(target ? [target] : []), ...below],
    action,
    source,
    ...(target && { target }),
  }
}

/** A trailing slash means "into", unless a folder is being given a new name. */
function targetOf(to: string, path: string, source: Touch, fileView: ClientFileView): Touch {
  const named = fileView.touch(to, 'write', false)
  if (!to.endsWith('/')) return named
  const isNewName =
    fileView.isOpen(source) && source.isFolder && fileView.isOpen(named) && !lstatOf(named.path)
  return isNewName ? named : fileView.touch(join(to, basename(fileView.spell(path))), 'write', false)
}

export function manageTool(parts: Parts): Tool {
  const { places, worker } = parts

  /** Gives how many entries were left out. */
  async function draw(
    plan: ManagePlan,
    draft: ChangeDraft,
    context: RunContext,
    canRename: boolean,
  ): Promise<number> {
    const { action, source, target, mode } = plan
    if (action === 'mkdir') drawMkdir(draft, source.path)
    else if (mode) drawChmod(draft, source.path, mode)
    else {
      if (target) assertFree(target.path)
      if (target && isInside(target.path, source.path) && lstatOf(source.path)) {
        throw new Failure('invalid_input', `${source.path} cannot be put inside itself. Choose another "to".`)
      }
      const { nodes, concealed } = await permitted(
        plan,
        source,
        target,
        new ClientFileView(places, context),
        draft.pace,
        context,
      )
      if (action === 'move' && target && canRename) await drawRename(draft, source.path, target.path)
      else await drawTransfer(draft, nodes, target?.path, action !== 'copy')
      return concealed
    }
    return 0
  }

  return defineTool({
    name: 'fs_manage',
    description:
      'Move, copy or delete a file or a whole folder, mkdir, or chmod. Never overwrites. to: the new path, or for chmod a mode (755, +x).',
    input,
    annotations: CHANGES,
    plan: (given, context) => planOf(given, new ClientFileView(places, context)),
    summary(plan, context) {
      const fileView = new ClientFileView(places, context)
      return `${WANTED[plan.action]} ${objectOf(plan, (path) => fileView.forUser(path))}`
    },
    recorded: ({ kind, touches, action, mode }) => ({ kind, touches, action, mode }),
    preview: ({ action, source, target, touches }, context) =>
      action === 'mkdir' || action === 'chmod'
        ? []
        : previewTree(source, target, new ClientFileView(places, context), worker, {
            touches,
            policy: context.policy,
          }),
    async run(plan, context) {
      const fileView = new ClientFileView(places, context)
      let concealed = 0
      const attempt = (canRename: boolean): Promise<Change> =>
        makeChange(parts, plan, context, async (draft) => {
          concealed = await draw(plan, draft, context, canRename)
        })
      const { id, steps } = await attempt(true).catch((error) => {
        if (causedBy(error, 'EXDEV')) return attempt(false)
        throw error
      })
      const done =
        steps.length > 0
          ? `${DONE[plan.action]} ${objectOf(plan, (path) => fileView.forClient(path))}`
          : `${fileView.forClient(plan.source.path)} was already so`
      const without = concealed > 0 ? `, without ${countOf(concealed, 'hidden entry', 'hidden entries')}` : ''
      return changeReply(`${done}${without}.`, id)
    },
  })
}
