// Waits until a terminal's screen is worth showing to the client, and shows it.
import { setTimeout as pause } from 'node:timers/promises'
import type { CallToolResult } from '@modelcontextprotocol/server'
import type { RunContext } from '../../../core/gate/tool.ts'
import { endOfWait, type WaitOptions, waitFor } from '../../../lib/waiting.ts'
import { lastThatFit, REPLY_BYTES } from '../output/fitting.ts'
import type { Patterns } from '../patterns.ts'
import { result } from '../result.ts'
import type { Terminal } from './terminal.ts'

const DEFAULT_WAIT_MS = 10_000
/** A program that has printed nothing for this long is taken to have finished drawing. */
const QUIET_MS = 100
const QUIET_AFTER_MATCH_MS = 30
const MAX_SETTLE_MS = 1500
const SEARCH_EVERY_MS = 15

export interface ScreenWait {
  wait_for?: string
  timeout_ms?: number
  scrollback?: number
  /** Search only what is new since the screen was marked. */
  sinceMark?: boolean
  /** The program was just prodded: how long it gets to start drawing past this revision. */
  reaction?: { revision: number; withinMs: number }
}

export async function look(
  terminal: Terminal,
  { wait_for, timeout_ms, scrollback = 0, sinceMark = false, reaction }: ScreenWait,
  patterns: Patterns,
  { deadline, signal }: RunContext,
): Promise<CallToolResult> {
  const patience = { until: endOfWait(deadline, timeout_ms ?? DEFAULT_WAIT_MS), signal }
  let matched: boolean | undefined
  if (wait_for) {
    matched = await awaitText(terminal, wait_for, sinceMark, patterns, patience)
    if (matched) await settle(terminal, QUIET_AFTER_MATCH_MS, patience)
  } else if (reaction) {
    const until = Math.min(patience.until, Date.now() + reaction.withinMs)
    if (await changeAfter(terminal, reaction.revision, { until, signal }))
      await settle(terminal, QUIET_MS, patience)
  }

  const { rows, scrollback: above, cursor } = await terminal.screen.render(scrollback)
  terminal.assertClientHasIt()
  // Full-screen programs pad every row with spaces. Those before the cursor belong to a prompt.
  const lines = [...above, ...rows].map((line, index) =>
    index === above.length + cursor.row - 1
      ? line.slice(0, Math.max(line.trimEnd().length, cursor.col - 1))
      : line.trimEnd(),
  )
  const whole = Buffer.from(lines.slice(0, lines.findLastIndex((line) => line.trim() !== '') + 1).join('\n'))
  const shown = lastThatFit(whole, REPLY_BYTES)
  const screen = shown.toString()
  return result(
    terminal,
    screen,
    [
      `pty_id ${terminal.id}, cursor at row ${cursor.row}, column ${cursor.col}.`,
      matched === false &&
        `wait_for did not appear${sinceMark ? ' in what the program printed in answer' : ''}.`,
      shown.length < whole.length && `The first ${whole.length - shown.length} bytes are left out.`,
    ],
    { pty_id: terminal.id, screen, ...(wait_for && { matched }) },
  )
}

async function awaitText(
  terminal: Terminal,
  pattern: string,
  sinceMark: boolean,
  patterns: Patterns,
  patience: Required<WaitOptions>,
): Promise<boolean> {
  for (;;) {
    const { revision } = terminal
    const text = await terminal.screen.searchable(sinceMark)
    terminal.assertClientHasIt()
    if ((await patterns.find(terminal.client.id, pattern, text)) !== null) return true
    if (Date.now() >= patience.until || !(await changeAfter(terminal, revision, patience))) return false
    await pause(SEARCH_EVERY_MS)
  }
}

async function settle(
  terminal: Terminal,
  quietMs: number,
  { until, signal }: Required<WaitOptions>,
): Promise<void> {
  const latest = Math.min(until, Date.now() + MAX_SETTLE_MS * (quietMs / QUIET_MS))
  for (let busy = true; busy && Date.now() < latest; ) {
    busy = await changeAfter(terminal, terminal.revision, { until: Date.now() + quietMs, signal })
  }
}

/** Whether the screen changed before the terminal or the time ended. */
async function changeAfter(terminal: Terminal, revision: number, patience: WaitOptions): Promise<boolean> {
  const changed = (): boolean => terminal.revision > revision
  await waitFor(terminal.changed, () => changed() || !terminal.running || terminal.takenOver, patience)
  terminal.assertClientHasIt()
  return changed()
}
