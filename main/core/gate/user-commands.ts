// Takes the user's commands through the gate as the contract declares them, whether they come from the
// window, the tray or the terminal.

import type { Command } from '../../../preload/contract/command.ts'
import { type CommandName, commands, type InputOf, type Reply } from '../../../preload/contract/contract.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import { plainIssue, sentenceOn } from '../../model/plain-issues.ts'
import type { KillSwitch } from '../requests/kill-switch.ts'
import { type Change, IN_WINDOW, type View } from '../window/view.ts'
import type { Gate } from './gate.ts'
import { Repeats } from './repeats.ts'

interface Parts {
  view: View
  gate: Gate
  killSwitch: KillSwitch
}

export class UserCommands {
  readonly #parts: Parts
  readonly #repeats = new Repeats()

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** For the window, whose messages may hold anything. Never throws. */
  async dispatch(name: unknown, input: unknown): Promise<Reply<unknown>> {
    try {
      return { ok: true, value: await this.send(String(name) as CommandName, input as never, IN_WINDOW) }
    } catch (error) {
      const { code, message } = toFailure(error)
      return { ok: false, code, message }
    }
  }

  /** @param by Who gave the command, as in "the user, in the tray". */
  async send<Name extends CommandName>(name: Name, given: InputOf<Name>, by: string): Promise<unknown> {
    const { view, gate, killSwitch } = this.#parts
    const handler = view.handlers.get(name)
    if (!handler) throw new Failure('not_found', `There is no command ${name}.`)
    const { input: schema, effect, whileDisabled, recordedElsewhere }: Command = commands[name]
    const parsed = schema.safeParse(given, { error: plainIssue })
    if (!parsed.success)
      throw new Failure(
        'invalid_input',
        sentenceOn(parsed.error, (path) => path.join('.') || 'The value'),
      )
    if (effect === 'loosens' && !whileDisabled && killSwitch.state)
      throw new Failure('disabled', 'Drawbridge is disabled. Enable it, then try again.')

    return this.#repeats.run(name, parsed.data, async () => {
      const answer = await handler(parsed.data as never, by)
      if (effect === 'reads' || recordedElsewhere) return answer
      if (answer === null) return undefined
      const { run, onlyTightens, ...event } = answer as Change<unknown>
      return gate.perform({
        event: { kind: 'user', ...event, decidedBy: by },
        effect: onlyTightens ? 'tightens' : effect,
        whileDisabled,
        run,
      })
    })
  }
}
