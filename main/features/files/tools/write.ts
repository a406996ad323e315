import { hash } from 'node:crypto'
import { z } from 'zod'
import { ClientFileView, pathInput } from '../../../core/files/client-file-view.ts'
import { sizeInWords } from '../../../core/files/limits.ts'
import { defineTool, type Tool } from '../../../core/gate/tool.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import { stampOf } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import type { ChangeDraft } from '../changes/draft.ts'
import { readWhole, type WholeFile } from '../changes/entries.ts'
import { SeenVersions } from '../seen-versions.ts'
import { costOf } from '../text/text-worker.ts'
import { CHANGES, changeReply, makeChange, type Parts } from './parts.ts'
import { drawRewrite, previewRewrites, type Rewrite, textInput } from './rewrite.ts'

interface WritePlan extends FilesAction {
  touches: [Touch]
  content: string
  exact: boolean
}

export function writeTool(parts: Parts): Tool {
  const { places, seenVersions, worker } = parts
  /** What each file was like when a request showed its diff. */
  const previews = new SeenVersions()

  async function rewrite(
    { touches: [{ path }], content, exact }: WritePlan,
    clientId: string,
  ): Promise<Rewrite & { after: Buffer; kept: string[] }> {
    const before = await readWhole(path)
    if (!before || exact) return { path, before, after: Buffer.from(content), kept: [] }
    const { bytes, kept } = await worker
      .of(clientId)
      .run(costOf(before.bytes.length + content.length) / 8, 'restyle', before.bytes, content)
    return { path, before, after: bytes, kept }
  }

  function assertKnown(
    clientId: string,
    { touches: [{ path }], content }: WritePlan,
    file: WholeFile | null,
  ): void {
    const key = previewKey(path, content)
    const shown = previews.of(clientId, key)
    previews.forget(clientId, key)
    if (!file) return
    const stamp = stampOf(file.stats)
    const seen = seenVersions.of(clientId, path)
    const isStale = seen && seen !== stamp && seen !== hash('sha256', file.bytes)
    if (!isStale && (shown ?? stamp) === stamp) return
    throw new Failure(
      'conflict',
      `${path} has changed since ${isStale ? 'you last saw it' : 'the user was asked'}, so it was not overwritten. Read it again, and keep those changes in what you write.`,
    )
  }

  return defineTool({
    name: 'fs_write',
    description:
      'Create or replace a file, and missing folders. Keeps its encoding and CRLF unless exact. Refuses if it changed since you read it.',
    input: z.strictObject({
      path: pathInput.refine((path) => !path.endsWith('/'), 'ends in a slash, which names a folder'),
      content: textInput,
      exact: z.boolean().optional(),
    }),
    annotations: { ...CHANGES, idempotentHint: true },
    plan: ({ path, content, exact = false }, context): WritePlan => ({
      kind: 'files',
      touches: [new ClientFileView(places, context).touch(path, 'write')],
      content,
      exact,
    }),
    summary: (plan, context) => `write ${new ClientFileView(places, context).forUser(plan.touches[0].path)}`,
    recorded: ({ content, ...plan }) => ({ ...plan, bytes: Buffer.byteLength(content) }),
    preview(plan, context) {
      const shown = rewrite(plan, context.client.id).then((one) => {
        previews.note(context.client.id, previewKey(one.path, plan.content), stampOf(one.before?.stats))
        return [one]
      })
      return previewRewrites(
        worker.of(context.client.id),
        new ClientFileView(places, context),
        shown,
        { Content: plan.content },
        { touches: plan.touches, policy: context.policy },
      )
    },
    // `assertKnown` compares the whole file with the one that was shown, which a cut diff cannot.
    previewMayChange: () => true,
    async run(plan, context) {
      const [{ path }] = plan.touches
      const name = new ClientFileView(places, context).forClient(path)
      let text = `${name} already has this content.`
      const draw = async (draft: ChangeDraft): Promise<void> => {
        const one = await rewrite(plan, context.client.id)
        assertKnown(context.client.id, plan, one.before)
        await drawRewrite(draft, one)
        if (draft.steps.length === 0) return
        const kept = one.kept.length > 0 ? `, keeping its ${one.kept.join(' and ')}` : ''
        text = `${one.before ? 'Replaced' : 'Created'} ${name} (${sizeInWords(one.after.length)})${kept}.`
      }
      const { id } = await makeChange(parts, plan, context, draw, ({ steps }) => {
        const step = steps.at(-1)
        if (step?.op === 'put' && step.after?.kind === 'file')
          seenVersions.note(context.client.id, path, step.after.content.hash)
      })
      return changeReply(text, id)
    },
  })
}

/** Enough to tell a request that was denied from a later write of the same file. */
function previewKey(path: string, content: string): string {
  return `${path}\0${content.length}`
}
