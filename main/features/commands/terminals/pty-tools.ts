// pty_read, pty_resize and pty_close.
import { z } from 'zod'
import { defineTool, type Tool } from '../../../core/gate/tool.ts'
import { type Patterns, patternField } from '../patterns.ts'
import { timeoutField } from '../plan.ts'
import { sizeFields } from './pty-start.ts'
import { look } from './screen-wait.ts'
import type { Terminals } from './terminals.ts'

const REDRAW_MS = 200

export function ptyRead(terminals: Terminals, patterns: Patterns): Tool {
  return defineTool({
    name: 'pty_read',
    description:
      "Return a terminal's screen, with scrollback lines above it. It can first wait until wait_for is on the screen.",
    input: z.strictObject({
      pty_id: z.string(),
      scrollback: z.int().min(0).max(1000).optional(),
      wait_for: patternField,
      timeout_ms: timeoutField,
    }),
    annotations: { readOnlyHint: true, openWorldHint: false },
    plan: (input) => ({ kind: 'own' as const, ...input }),
    summary: (plan) => `read terminal ${plan.pty_id}`,
    run: (plan, context) => look(terminals.own(context.client.id, plan.pty_id), plan, patterns, context),
  })
}

export function ptyResize(terminals: Terminals, patterns: Patterns): Tool {
  return defineTool({
    name: 'pty_resize',
    description: 'Resize a terminal and return its screen.',
    input: z.strictObject({ pty_id: z.string(), ...sizeFields }),
    annotations: { destructiveHint: false, idempotentHint: true, openWorldHint: false },
    plan: (input) => ({ kind: 'own' as const, ...input }),
    summary: (plan) => `resize terminal ${plan.pty_id}`,
    async run({ pty_id, cols, rows }, context) {
      const terminal = terminals.own(context.client.id, pty_id)
      await terminal.resize(cols, rows)
      return look(
        terminal,
        { reaction: { revision: terminal.revision, withinMs: REDRAW_MS } },
        patterns,
        context,
      )
    },
  })
}

export function ptyClose(terminals: Terminals, patterns: Patterns): Tool {
  return defineTool({
    name: 'pty_close',
    description: 'Close a terminal, ending every process in it, and return its last screen.',
    input: z.strictObject({ pty_id: z.string() }),
    annotations: { destructiveHint: true, openWorldHint: false },
    plan: (input) => ({ kind: 'own' as const, ...input }),
    summary: (plan) => `close terminal ${plan.pty_id}`,
    async run({ pty_id }, context) {
      const terminal = terminals.own(context.client.id, pty_id)
      await terminal.stop('the client')
      terminal.closed = true
      return look(terminal, {}, patterns, context)
    },
  })
}
