// What the audit log keeps of the text that a call types or sets. Whether text lands in a password field is
// known only as it lands, so the call's intent has none of it, and its outcome has what proved to be no secret.
import type { RunContext } from '../../core/gate/tool.ts'
import type { Role } from '../../core/permissions/app.ts'
import type { Target } from './backend.ts'
import type { WindowReader } from './elements/reader.ts'
import { type Referents, type Step, typedBy } from './steps.ts'

const WITHHELD = '(withheld)'
const IN_OUTCOME = '(see "typed" in the outcome)'

export function withoutText(step: Step): object {
  if ('set' in step && typeof step.to === 'string') return { ...step, to: IN_OUTCOME }
  return typedBy(step) === null ? step : { ['type' in step ? 'type' : 'key']: IN_OUTCOME }
}

export class TypingLog {
  readonly #reader: WindowReader
  readonly #context: Pick<RunContext, 'noteOutcome'>
  #typed: readonly string[] = []

  constructor(reader: WindowReader, context: Pick<RunContext, 'noteOutcome'>) {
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
    await perform()
    note(wasSecret || (await this.#reader.mayHavePasswordField(target, handle)))
  }
}
