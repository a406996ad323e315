import { z } from 'zod'
import { defineTool, type Tool } from '../../../core/gate/tool.ts'
import type { Needs } from '../../../core/needs.ts'
import { type CommandPlan, planCommand } from '../../../core/programs/command-plan.ts'
import { waitFor } from '../../../lib/waiting.ts'
import { type Patterns, patternField } from '../patterns.ts'
import { commandField, launchOf, placeFields, previewCommand, summarize } from '../plan.ts'
import { look } from './screen-wait.ts'
import type { Terminal } from './terminal.ts'
import type { Terminals } from './terminals.ts'

const DEFAULT_COMMAND = 'bash --noprofile --norc'
const FIRST_OUTPUT_MS = 2000

export const sizeFields = { cols: z.int().min(2).max(500), rows: z.int().min(2).max(200) }

const schema = z.strictObject({
  command: commandField.optional(),
  ...placeFields,
  cols: sizeFields.cols.optional(),
  rows: sizeFields.rows.optional(),
  wait_for: patternField,
})

type TerminalPlan = CommandPlan & { cols: number; rows: number; wait_for?: string }

export function ptyStart(
  terminals: Terminals,
  patterns: Patterns,
  { places, grants }: Needs<'places' | 'grants'>,
): Tool {
  /** Its grants end with it, those given at later requests too. */
  async function revokeAtEnd(terminal: Terminal): Promise<void> {
    await waitFor(terminal.stateChanged, () => !terminal.running, {})
    for (const { id, scope } of grants.of(terminal.client.id)) {
      if (scope.kind === 'terminal' && scope.terminalId === terminal.id)
        grants.revoke(id, 'the end of the terminal')
    }
  }

  return defineTool<z.infer<typeof schema>, TerminalPlan>({
    name: 'pty_start',
    description:
      'Open a terminal for an interactive program (default: bash) and return its rendered screen. cwd and unconfined as for shell_exec. Prefer shell_exec for plain commands.',
    input: schema,
    annotations: { destructiveHint: true, openWorldHint: true },
    plan: async ({ command = DEFAULT_COMMAND, cols = 100, rows = 24, wait_for, ...place }, context) => ({
      ...(await planCommand('terminal', { command, ...place }, context, places)),
      cols,
      rows,
      ...(wait_for && { wait_for }),
    }),
    summary: summarize,
    preview: previewCommand,
    async run(plan, context) {
      const { decision, signal } = context
      const { cols, rows, wait_for } = plan
      const writesOnly = decision.writesOnly ?? null
      const terminal = await terminals.start({ ...launchOf(plan, context), cols, rows, writesOnly })
      context.noteOutcome({ pty_id: terminal.id })
      try {
        signal.throwIfAborted()
        context.noteOpened(terminal.id)
        void revokeAtEnd(terminal)
        const reaction = { revision: 0, withinMs: FIRST_OUTPUT_MS }
        const seen = await look(terminal, { wait_for, reaction }, patterns, context)
        context.noteExit(terminal.ending())
        return seen
      } catch (error) {
        // The client never learns its id, so nothing would close it.
        if (!terminal.takenOver) await terminal.stop('the end of the call that opened it')
        throw error
      }
    },
  })
}
