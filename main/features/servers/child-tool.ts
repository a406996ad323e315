// A child server's tool as it is pinned, and the name under which clients see it.
import { z } from 'zod'
import { sha256Of } from '../../core/programs/files.ts'
import { digest } from '../../lib/digest.ts'

/** Several clients allow 64 characters with a prefix of their own, and Cursor allows fewer. */
export const LONGEST_TOOL_NAME = 40
const LONGEST_PREFIX = 20

const json = z.record(z.string(), z.unknown())

export const childToolSchema = z.object({
  name: z.string().min(1).max(200),
  title: z.string().optional(),
  description: z.string().optional(),
  inputSchema: json,
  outputSchema: json.optional(),
  annotations: json.optional(),
})
export type ChildTool = z.infer<typeof childToolSchema>

/** It never holds `__` or ends in `_`, so that one server's name cannot spell another's tool. */
export function prefixFor(name: string, id: string, isTaken: (prefix: string) => boolean): string {
  const plain = plainOf(name).replace(/_+/g, '_').replace(/^_|_$/g, '') || 'server'
  if (plain.length <= LONGEST_PREFIX && !isTaken(plain)) return plain
  for (let round = 0; ; round++) {
    const prefix = shorten(plain, `${id} ${round}`, LONGEST_PREFIX, 4)
    if (!isTaken(prefix)) return prefix
  }
}

/** It depends on these two alone, so no other tool's coming or going renames it. */
export function offeredName(prefix: string, tool: string): string {
  const room = LONGEST_TOOL_NAME - prefix.length - 2
  const plain = plainOf(tool)
  return `${prefix}__${plain === tool && tool.length <= room ? tool : shorten(plain, tool, room, 6)}`
}

/** A definition can be long, and each call needs its digest several times. */
const digests = new WeakMap<ChildTool, string>()

export function digestOf(tool: ChildTool): string {
  const known = digests.get(tool) ?? digest(tool).slice(0, 32)
  digests.set(tool, known)
  return known
}

/** The rule that allows the tool for as long as it is defined as it is now. */
export function boundRuleOf(prefix: string, tool: ChildTool): string {
  return `${offeredName(prefix, tool.name)}@${digestOf(tool)}`
}

function plainOf(name: string): string {
  return name.replace(/[^A-Za-z0-9_-]/g, '_')
}

function shorten(plain: string, identity: string, room: number, digits: number): string {
  return `${plain.slice(0, room - digits - 1)}-${sha256Of(identity).slice(0, digits)}`
}
