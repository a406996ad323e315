// What the audit log keeps of the text that a call types or sets. Whether text lands in a password field is
// known only as it lands, so the call's intent has only its length. What proved to be no secret is in the
// outcome, and in an event after each step, which a crash in mid-call does not lose.
import type { Recorder } from '../../core/audit/entry.ts'
import type { RunContext } from '../../core/gate/tool.ts'
import type { Role } from '../../core/permissions/app.ts'
import type { Target } from './backend.ts'
import type { WindowReader } from './elements/reader.ts'
import { type Referents, type Step, typedBy } from './steps.ts'

const WITHHELD = '(withheld)'

type Context = Pick<RunContext, 'noteOutcome' | 'client' | 'callId'>

function lengthOf(text: string): string {
  return `(text of length ${text.length}, see "typed")`
}

export function withoutText(step: Step): object {
  if ('set' in step && typeof step.to === 'string') return { ...step, to: lengthOf(step.to) }
  const text = typedBy(step)
  return text === null ? step : { ['type' in step ? 'type' : 'key']: lengthOf(text) }
}

export class TypingLog {
  readonly #reader: WindowReader
  readonly #audit: Recorder
  readonly #context: Context
  #typed: readonly string[] = []

  constructor(reader: WindowReader, audit: Recorder, context: Context) {
    this.#audit = audit
    this.#reader = reader
    this.#context = context
  }

  /** Does the step. The window is looked at afterwards, since an empty field may not say that it hides its text. */
  async record(
    target: Target,
    step: Step,
    { referents, role }: { referents: Referents; role: Role },
    perform: () => Promise<void>,
  ): Promise<void> {
    const text = 'set' in step && typeof step.to === 'string' ? step.to : typedBy(step)
    if (text === null) return perform()
    const earlier = this.#typed
    const handle = 'set' in step ? referents[step.set]?.handle : undefined
    const note = (isSecret: boolean): void => {
      this.#typed = [...earlier, isSecret ? WITHHELD : text]
      this.#context.noteOutcome({ typed: this.#typed })
    }
    // Keys go wherever the focus is and can be stopped midway, so they are also judged and noted beforehand.
    // A browser often shows accessibility nothing of its pages, where most passwords are typed.
    const wasSecret =
      handle === undefined && (role === 'browser' || (await this.#reader.mayHavePasswordField(target)))
    if (handle === undefined) note(wasSecret)
    await perform().catch(async (error: unknown) => {
      // The keys that did arrive may have shown the field for what it is.
      if (handle === undefined && !wasSecret)
        note(await this.#reader.mayHavePasswordField(target).catch(() => true))
      throw error
    })
    note(wasSecret || (await this.#reader.mayHavePasswordField(target, handle)))
    const { client, callId } = this.#context
    const detail = { typed: this.#typed.at(-1) }
    this.#audit.note({ kind: 'system', client, callId, summary: 'Typed text into an app', detail })
  }
}
