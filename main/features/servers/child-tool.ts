// A child server's tool as it is pinned, and the name under which clients see it.
import { z } from 'zod'
import { sha256Of } from '../../core/programs/files.ts'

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

function plainOf(name: string): string {
  return name.replace(/[^A-Za-z0-9_-]/g, '_')
}

function shorten(plain: string, identity: string, room: number, digits: number): string {
  return `${plain.slice(0, room - digits - 1)}-${sha256Of(identity).slice(0, digits)}`
}
