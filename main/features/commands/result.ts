import type { CallToolResult } from '@modelcontextprotocol/server'
import { sandboxHint } from '../../core/confinement/hints.ts'
import { reply } from '../../core/gate/tool.ts'
import { endLine } from './output/fitting.ts'
import type { Task } from './task.ts'

/**
 * Some clients show the model only the text and others only the fields, so each tells everything: the
 * notes follow the output in the text, and are the field `note`.
 */
export function result(
  task: Task,
  output: string,
  notes: readonly (string | false | null | undefined)[],
  fields: Record<string, unknown>,
): CallToolResult {
  const hint = task.confinement && sandboxHint(output, task.confinement)
  const note = [
    task.describeStatus(),
    task.limitNote(output),
    task.heldNote(),
    task.networkNote(),
    ...notes,
    hint,
  ]
    .filter(Boolean)
    .join(' ')
  return reply(`${endLine(output)}[${note}]`, { ...fields, ...task.status(), note })
}
