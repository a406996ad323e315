import { z } from 'zod'
import { ClientFileView, pathInput } from '../../../core/files/client-file-view.ts'
import { decode } from '../../../core/files/encoding.ts'
import { countOf, MAX_TEXT_BYTES, sizeInWords } from '../../../core/files/limits.ts'
import { defineTool, type Tool } from '../../../core/gate/tool.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { modeOf, statOf } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import { readWhole } from '../changes/entries.ts'
import type { FilePatch } from '../text/hunks.ts'
import { parsePatch } from '../text/parse-patch.ts'
import { costOf } from '../text/text-worker.ts'
import { CHANGES, changeReply, makeChange, type Parts } from './parts.ts'
import { targetsOf } from './patch-paths.ts'
import { drawRewrite, previewRewrites, type Rewrite, textInput } from './rewrite.ts'

/** All of a patch's files are in memory together. */
const MAX_TOTAL_BYTES = 4 * MAX_TEXT_BYTES

interface PatchPlan extends FilesAction {
  patch: string
  /** The real paths of the patch's files, in its order. */
  targets: { from: string | null; to: string | null }[]
}

/** No text, though perhaps a BOM. */
function isBlank(bytes: Buffer): boolean {
  return bytes.length <= 3 && decode(bytes)?.text === ''
}

function withExecutable(mode: number, { executable }: FilePatch): number {
  if (executable === undefined) return mode
  return executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111
}

export function patchTool(parts: Parts): Tool {
  const { places, worker, changes } = parts

  /** A file may come up more than once, and each time it is as the patch has left it so far. */
  async function rewrite(
    { patch, targets }: PatchPlan,
    clientId: string,
    nameOf: (path: string) => string,
    pace: TimeSlicer,
  ): Promise<Rewrite[]> {
    const rewrites = new Map<string, Rewrite>()
    let total = 0
    const open = async (path: string): Promise<Rewrite> => {
      const known = rewrites.get(path)
      if (known) return known
      if (statOf(path)?.isSymbolicLink()) {
        throw new Failure(
          'invalid_input',
          `No file was changed: ${nameOf(path)} is a symlink. Move or delete it with fs_manage.`,
        )
      }
      const before = await readWhole(path)
      total += before?.bytes.length ?? 0
      if (total > MAX_TOTAL_BYTES)
        throw new Failure('too_large', `The patch's files exceed ${sizeInWords(MAX_TOTAL_BYTES)}. Split it.`)
      const fresh = { path, before, after: before?.bytes ?? null }
      rewrites.set(path, fresh)
      return fresh
    }

    for (const [index, file] of parsePatch(patch).entries()) {
      await pace.step()
      const { from, to } = targets[index] ?? {}
      const [source, target] = [from ? await open(from) : null, to ? await open(to) : null]
      const name = nameOf(from ?? to ?? '')
      if (source && !source.after)
        throw new Failure(
          'not_found',
          `No file was changed: ${name} does not exist. Check cwd and the patch's paths.`,
        )
      if (target?.after && target !== source) {
        throw new Failure(
          'conflict',
          `No file was changed: the patch creates ${nameOf(target.path)}, which already exists. Update that file, or delete it first.`,
        )
      }
      const old = source?.after ?? Buffer.alloc(0)
      const bytes =
        file.hunks.length > 0
          ? await worker.of(clientId).run(costOf(old.length, patch.length), 'patch', old, file.hunks, name)
          : old
      if (!target && file.hunks.length > 0 && !isBlank(bytes)) {
        throw new Failure(
          'conflict',
          `No file was changed: the patch deletes ${name}, which has more lines than the patch shows. Read it again.`,
        )
      }
      if (source && source !== target && file.relation !== 'copy') source.after = null
      if (!target) continue
      target.after = bytes
      if (source !== target || file.executable !== undefined) {
        target.mode = withExecutable(
          source?.mode ?? (source?.before ? modeOf(source.before.stats) : changes.newFileMode),
          file,
        )
      }
    }
    return [...rewrites.values()].filter(({ before, after }) => before || after)
  }

  return defineTool({
    name: 'fs_patch',
    description:
      'Apply a unified diff or a "*** Begin Patch" patch to one or more files, all or nothing. Its paths start at cwd.',
    input: z.strictObject({ patch: textInput, cwd: pathInput.optional() }),
    annotations: CHANGES,
    async plan({ patch, cwd = '.' }, context): Promise<PatchPlan> {
      const fileView = new ClientFileView(places, context)
      const targets = await targetsOf(parsePatch(patch), fileView.spell(cwd), fileView)
      const touches = targets
        .flatMap(({ from, to }) => [from, to])
        .filter((touch): touch is Touch => touch !== null)
      return {
        kind: 'files',
        touches: [
          ...new Map(
            touches.map((touch) => [`${touch.access} ${touch.nature} ${touch.path}`, touch]),
          ).values(),
        ],
        patch,
        targets: targets.map(({ from, to }) => ({ from: from?.path ?? null, to: to?.path ?? null })),
      }
    },
    summary({ touches }, context) {
      const others = touches.length > 1 ? ` and ${countOf(touches.length - 1, 'other file')}` : ''
      return `patch ${new ClientFileView(places, context).forUser(touches[0]?.path ?? '')}${others}`
    },
    recorded: ({ kind, touches, patch }) => ({ kind, touches, bytes: Buffer.byteLength(patch) }),
    preview(plan, context) {
      const fileView = new ClientFileView(places, context)
      return previewRewrites(
        worker.of(context.client.id),
        fileView,
        rewrite(plan, context.client.id, (path) => fileView.forUser(path), new TimeSlicer()),
        { Patch: plan.patch },
        { touches: plan.touches, policy: context.policy },
      )
    },
    // The patch holds all that it adds or takes away, unless it moves, copies or deletes a file.
    previewMayChange: ({ targets }) => targets.every(({ from, to }) => from === null || from === to),
    async run(plan, context) {
      const fileView = new ClientFileView(places, context)
      const { id, steps } = await makeChange(parts, plan, context, async (draft) => {
        for (const one of await rewrite(
          plan,
          context.client.id,
          (path) => fileView.forClient(path),
          draft.pace,
        ))
          await drawRewrite(draft, one)
        if (draft.steps.length === 0)
          throw new Failure(
            'invalid_input',
            'The patch changes nothing. It needs a line that is added or removed.',
          )
      })
      const lines = steps.flatMap((step) => {
        if (step.op !== 'put' || step.implied) return []
        return `${step.after ? (step.before ? 'Changed' : 'Created') : 'Deleted'} ${fileView.forClient(step.path)}`
      })
      return changeReply(lines.join('\n'), id)
    },
  })
}
