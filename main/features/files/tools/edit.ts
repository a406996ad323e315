import { z } from 'zod'
import { ClientFileView, pathInput } from '../../../core/files/client-file-view.ts'
import { countOf } from '../../../core/files/limits.ts'
import { defineTool, type Tool } from '../../../core/gate/tool.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import { Failure } from '../../../model/failure.ts'
import { readWhole } from '../changes/entries.ts'
import type { Edit } from '../text/edit.ts'
import { costOf } from '../text/text-worker.ts'
import { CHANGES, changeReply, makeChange, type Parts } from './parts.ts'
import { drawRewrite, previewRewrites, type Rewrite, textInput } from './rewrite.ts'

interface EditPlan extends FilesAction {
  touches: [Touch]
  edit: Edit
}

export function editTool(parts: Parts): Tool {
  const { places, worker } = parts

  async function rewrite(
    { touches: [{ path }], edit }: EditPlan,
    clientId: string,
    name: string,
  ): Promise<Rewrite & { report: string }> {
    const before = await readWhole(path)
    if (!before) throw new Failure('not_found', `${name} does not exist. Create it with fs_write.`)
    const cost = costOf(before.bytes.length, edit.oldText.length + edit.newText.length)
    const { bytes, count, line } = await worker.of(clientId).run(cost, 'edit', before.bytes, edit, name)
    if (bytes.equals(before.bytes)) {
      throw new Failure(
        'invalid_input',
        'old_text and new_text are the same, line ends aside, so there is nothing to change.',
      )
    }
    const report = count === 1 ? `at line ${line}` : `in ${countOf(count, 'place')}, from line ${line}`
    return { path, before, after: bytes, report }
  }

  return defineTool({
    name: 'fs_edit',
    description:
      'Replace old_text, which must occur exactly once unless replace_all. Line ends and encoding are kept.',
    input: z.strictObject({
      path: pathInput,
      old_text: textInput.refine((text) => text !== '', 'must not be empty; create a file with fs_write'),
      new_text: textInput,
      replace_all: z.boolean().optional(),
    }),
    annotations: CHANGES,
    plan: (input, context): EditPlan => ({
      kind: 'files',
      touches: [new ClientFileView(places, context).touch(input.path, 'write')],
      edit: { oldText: input.old_text, newText: input.new_text, replaceAll: input.replace_all ?? false },
    }),
    summary: (plan, context) => `edit ${new ClientFileView(places, context).forUser(plan.touches[0].path)}`,
    recorded: ({ edit, ...plan }) => ({
      ...plan,
      oldBytes: Buffer.byteLength(edit.oldText),
      newBytes: Buffer.byteLength(edit.newText),
      replaceAll: edit.replaceAll,
    }),
    preview(plan, context) {
      const fileView = new ClientFileView(places, context)
      const shown = rewrite(plan, context.client.id, fileView.forUser(plan.touches[0].path)).then((one) => [
        one,
      ])
      const asked = { Replace: plan.edit.oldText, With: plan.edit.newText }
      return previewRewrites(worker.of(context.client.id), fileView, shown, asked, {
        touches: plan.touches,
        policy: context.policy,
      })
    },
    // One replacement stays the same when the lines around it change, but replace_all could find more places.
    previewMayChange: ({ edit }) => !edit.replaceAll,
    async run(plan, context) {
      const name = new ClientFileView(places, context).forClient(plan.touches[0].path)
      let report = ''
      const { id } = await makeChange(parts, plan, context, async (draft) => {
        const one = await rewrite(plan, context.client.id, name)
        report = one.report
        await drawRewrite(draft, one)
      })
      return changeReply(`Edited ${name} ${report}.`, id)
    },
  })
}
