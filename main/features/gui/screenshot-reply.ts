// The result of a call that took a screenshot. Programs read its fields, but some agents show their model
// a result's fields in place of its content, and would lose the picture if there were any.
import type { CallToolResult } from '@modelcontextprotocol/server'
import { replyWithNote } from '../../core/gate/tool.ts'
import { Failure } from '../../model/failure.ts'
import type { Picture } from './backend.ts'

const LARGEST_PICTURE = 8 << 20
/** A run that a client started is named after its agent, as in "claude run_…". */
const AGENTS_THAT_PREFER_FIELDS = /^(claude[- ]code|claude run_\w+|codex|opencode)\b/i
const IF_UNSEEN = 'If you were shown no picture, call gui_screenshot with picture_only.'

/** What a call tells beside its picture. */
export interface Told {
  done: readonly string[]
  lines: readonly string[]
  notes: readonly string[]
  fields: Record<string, unknown>
}

/** A client can claim any name, which here changes only the form of its own results. */
export function prefersFields(clientName: string): boolean {
  return AGENTS_THAT_PREFER_FIELDS.test(clientName)
}

export function screenshotReply(
  { png, width, height, isMasked }: Picture,
  { done, lines, notes, fields }: Told,
  hasFields: boolean,
): CallToolResult {
  if (png.length > LARGEST_PICTURE) {
    const cause = 'The screenshot is over 8 MB. Ask the user for a smaller window.'
    throw new Failure('too_large', [...done, cause].join(' '))
  }
  const about = [
    ...done,
    `${width}x${height} pixels.`,
    ...(isMasked ? ["Grey parts are not the app's."] : []),
  ]
  const said = [about.join(' '), ...notes, hasFields && IF_UNSEEN]
  const { content, structuredContent } = replyWithNote(lines, said, { ...fields, width, height })
  return {
    content: [
      ...content,
      { type: 'image', mimeType: 'image/png', data: Buffer.from(png).toString('base64') },
    ],
    ...(hasFields && { structuredContent }),
  }
}
