// What one call of a file tool did, as steps that can each be turned around.
import { z } from 'zod'

export const CHANGE_VERSION = 1

/** Bytes in the change's pack. */
const content = z.object({ at: z.int(), size: z.int(), hash: z.string() })
export type Content = z.infer<typeof content>

const entry = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('file'), mode: z.int(), content }),
  z.object({ kind: z.literal('folder'), mode: z.int() }),
  z.object({ kind: z.literal('link'), target: z.string() }),
])
export type Entry = z.infer<typeof entry>

const put = z.object({
  op: z.literal('put'),
  path: z.string(),
  before: entry.nullable(),
  after: entry.nullable(),
  /** A folder that is there only to hold something else. It stays if other files have come to need it. */
  implied: z.boolean().optional(),
})
export type Put = z.infer<typeof put>

const step = z.discriminatedUnion('op', [
  put,
  /** `hash` is that of a moved file, unless it is very large. */
  z.object({
    op: z.literal('move'),
    path: z.string(),
    to: z.string(),
    isFolder: z.boolean(),
    hash: z.string().optional(),
  }),
  z.object({ op: z.literal('mode'), path: z.string(), before: z.int(), after: z.int() }),
])
export type Step = z.infer<typeof step>

export const changeSchema = z.object({
  version: z.literal(CHANGE_VERSION),
  id: z.string(),
  at: z.number(),
  /** Null for what the user did in the window. */
  clientId: z.string().nullable(),
  steps: z.array(step),
})
export type Change = z.infer<typeof changeSchema>

export function inverseOf(step: Step): Step {
  if (step.op === 'move') return { ...step, path: step.to, to: step.path }
  if (step.op === 'mode') return { ...step, before: step.after, after: step.before }
  return { ...step, before: step.after, after: step.before }
}

export function pathsOf(steps: readonly Step[]): string[] {
  return steps.flatMap((step) => {
    if (step.op === 'move') return [step.path, step.to]
    return step.op === 'put' && step.implied ? [] : [step.path]
  })
}

/** The paths that do not lie in another of them. */
export function topsOf(paths: readonly string[]): string[] {
  const all = new Set(paths)
  return [...all].filter((path) => !all.has(path.slice(0, path.lastIndexOf('/'))))
}
