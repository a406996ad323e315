import { setTimeout as pause } from 'node:timers/promises'
import { z } from 'zod'
import { defineTool, type Tool } from '../../../core/gate/tool.ts'
import { abbreviateHome } from '../../../core/host/paths.ts'
import { type Descriptors, loadDescriptors } from '../../../lib/descriptors.ts'
import { Failure } from '../../../model/failure.ts'
import type { Block } from '../../../model/request.ts'
import { type Patterns, patternField } from '../patterns.ts'
import { timeoutField } from '../plan.ts'
import { ESCAPE, encodeKey, encodeText } from './keys.ts'
import { look } from './screen-wait.ts'
import type { Terminal } from './terminal.ts'
import type { Terminals } from './terminals.ts'
import { drawnPartOf, type Visibility, withoutText } from './typed-text.ts'

const REACTION_MS = 500
/** Programs take what arrives in one piece for a paste, and a key right after Escape for Alt with that key. */
const BETWEEN_KEYS_MS = 5
const AFTER_ESCAPE_MS = 120

export function ptyWrite(terminals: Terminals, patterns: Patterns, nativeFolder: string): Tool {
  let system: Descriptors | undefined
  /** As the terminal was when the plan was made, since a refusal can be recorded after the prompt has gone. */
  const visibilities = new WeakMap<object, Visibility>()

  function writable(clientId: string, id: string): Terminal {
    const terminal = terminals.own(clientId, id)
    if (terminal.running) return terminal
    throw new Failure(
      'conflict',
      `Terminal ${id} has ended. ${terminal.describeStatus()} pty_read shows its last screen, and pty_start opens another.`,
    )
  }

  return defineTool({
    name: 'pty_write',
    description:
      'Type text (\\n is Enter), then keys such as Enter, Up, Escape, Ctrl+C, and return the screen. wait_for (text or regex) waits for new output, up to timeout_ms (default 10 s).',
    input: z.strictObject({
      pty_id: z.string(),
      text: z.string().optional(),
      keys: z.array(z.string()).max(100).optional(),
      wait_for: patternField,
      timeout_ms: timeoutField,
    }),
    annotations: { destructiveHint: true, openWorldHint: true },
    plan({ pty_id, text = '', keys = [], ...waiting }, { client }) {
      const terminal = writable(client.id, pty_id)
      const { confinement, writesOnly } = terminal
      // An unknown key is refused before the user is asked, and before any of the rest is typed.
      for (const key of keys) encodeKey(key)
      const confined = confinement !== null
      const plan = {
        kind: 'typing' as const,
        terminalId: pty_id,
        confined,
        writesOnly,
        text,
        keys,
        ...waiting,
      }
      system ??= loadDescriptors(nativeFolder)
      visibilities.set(plan, terminal.visibility(system))
      return plan
    },
    recorded: (plan) => (visibilities.get(plan) === 'shown' ? plan : withoutText(plan)),
    summary: (plan) => `type into ${plan.confined ? '' : 'unconfined '}terminal ${plan.terminalId}`,
    preview({ terminalId, text, keys }, { policy }) {
      const { command, cwd } = terminals.get(terminalId)
      const blocks: Block[] = [{ kind: 'code', label: 'Terminal', text: command }]
      if (text) blocks.push({ kind: 'code', label: 'Text', text })
      if (keys.length > 0) blocks.push({ kind: 'code', label: 'Keys', text: keys.join(' ') })
      blocks.push({ kind: 'facts', rows: [['Opened in', abbreviateHome(cwd, policy.home)]] })
      return blocks
    },
    async run(plan, context) {
      const { terminalId, text, keys, wait_for, timeout_ms } = plan
      const terminal = writable(context.client.id, terminalId)
      const sinceMark = text !== '' || keys.length > 0
      const mayBeDrawn = text !== '' && visibilities.get(plan) === 'unknown'
      let before = ''
      const revision = await terminal.inTurn(async () => {
        if (mayBeDrawn) before = await terminal.screen.searchable(false)
        return type(terminal, text, keys, context.signal)
      })
      const reaction = { revision, withinMs: REACTION_MS }
      const seen = await look(terminal, { wait_for, timeout_ms, sinceMark, reaction }, patterns, context)
      if (mayBeDrawn)
        context.noteOutcome({
          typed: drawnPartOf(text, { before, after: await terminal.screen.searchable(false) }),
        })
      return seen
    },
  })
}

/** Gives the screen's revision just before the last stroke. */
async function type(
  terminal: Terminal,
  text: string,
  keys: readonly string[],
  signal: AbortSignal,
): Promise<number> {
  const pressed = keys.map((key) => encodeKey(key, terminal.applicationCursor))
  const strokes = text ? [encodeText(text), ...pressed] : pressed
  await terminal.screen.mark(strokes.join(''))
  let { revision } = terminal
  for (const [index, stroke] of strokes.entries()) {
    if (index > 0) await pause(strokes[index - 1]?.endsWith(ESCAPE) ? AFTER_ESCAPE_MS : BETWEEN_KEYS_MS)
    signal.throwIfAborted()
    terminal.assertClientHasIt()
    revision = terminal.revision
    terminal.write(stroke)
  }
  return revision
}
