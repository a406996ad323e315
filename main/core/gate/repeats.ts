// Makes a command that arrives twice, as from a double click, act once.
import { isDeepStrictEqual } from 'node:util'
import { type CommandName, commands } from '../../../preload/contract/contract.ts'

/** Twice the half second that desktops allow between the clicks of a double click. */
export const REPEAT_WITHIN_MS = 1000

interface Sent {
  command: unknown
  sentAt: number
  answer: Promise<unknown>
  isRunning: boolean
}

export class Repeats {
  /** Only the latest can be repeated: Resume, Stop and Resume again are three decisions. */
  #latest: Sent | null = null

  run(name: CommandName, input: unknown, act: () => unknown): unknown {
    if (commands[name].actsOnce) return this.#once({ name, input }, act)
    // A page goes on reading between two clicks. After anything else, the next command is a new decision.
    if (commands[name].effect !== 'reads') this.#latest = null
    return act()
  }

  /**
   * Runs `act`, unless `command` equals the latest one and that is still running or was sent a moment
   * ago. The repeat then gets the same answer. A command that failed can be tried again at once.
   */
  #once(command: unknown, act: () => unknown): Promise<unknown> {
    const latest = this.#latest
    const isRecent = latest && (latest.isRunning || performance.now() - latest.sentAt < REPEAT_WITHIN_MS)
    if (isRecent && isDeepStrictEqual(latest.command, command)) return latest.answer

    const sent: Sent = { command, sentAt: performance.now(), answer: Promise.try(act), isRunning: true }
    this.#latest = sent
    const forget = (): void => {
      if (this.#latest === sent) this.#latest = null
    }
    sent.answer.then(() => {
      sent.isRunning = false
      // The command and its answer may hold a secret.
      setTimeout(forget, REPEAT_WITHIN_MS).unref()
    }, forget)
    return sent.answer
  }
}
