// One conversation with an agent: its state, and the messages that wait for its turn to end.
import { cleanText } from '../../core/audit/redact.ts'
import type { Needs } from '../../core/needs.ts'
import { newId } from '../../lib/ids.ts'
import { Signal } from '../../lib/signal.ts'
import { waitFor } from '../../lib/waiting.ts'
import type { ClientRef } from '../../model/client.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Entry, RunRecord, RunState, Sender } from '../../model/run.ts'
import type { Driver, Listener } from './driver.ts'
import { briefing, label } from './labels.ts'
import { askUser } from './questions.ts'
import { Transcript } from './transcript.ts'

export const MOST_WAITING_MESSAGES = 20
const LONGEST_CAUSE = 1000

export type RunCore = Needs<'audit' | 'notices' | 'requests' | 'paths' | 'keychain'>

/** From a start or a resume to the next end. What an earlier one left behind cannot touch the run. */
export interface RunExecution extends Listener {
  /** Fires at its end. */
  readonly signal: AbortSignal
  /** Runs at its end, or now if that has come. */
  defer(cleanUp: () => void): void
  /** Hands over the driver, and delivers the first message that waits. */
  connect(driver: Driver): Promise<void>
}

export class Run {
  readonly changed = new Signal()
  readonly record: RunRecord
  alarm: string | null = null
  readonly #core: RunCore
  readonly #readEarlier: () => readonly Entry[]
  #transcript: Transcript | undefined
  #execution: AbortController | null = null
  #driver: Driver | null = null
  #waiting: { key: string; text: string }[] = []
  #isBusy = false
  #isReachable = true
  #isBriefed = false
  #questions = 0

  constructor(core: RunCore, record: RunRecord, readEarlier: () => readonly Entry[] = () => []) {
    this.#core = core
    this.record = record
    this.#readEarlier = readEarlier
  }

  get id(): string {
    return this.record.id
  }

  get client(): ClientRef {
    return { id: this.id, name: `${this.record.agent} ${this.id}` }
  }

  /** Read from its file on first use. */
  get transcript(): Transcript {
    if (!this.#transcript) {
      this.#transcript = new Transcript(this.#core.keychain.secrets, this.#readEarlier())
      this.#transcript.changed.on(() => this.changed.emit())
    }
    return this.#transcript
  }

  /** 0 while the transcript has not been read. */
  get revision(): number {
    return this.#transcript?.revision ?? 0
  }

  get isLive(): boolean {
    return this.record.ended === null
  }

  get channel(): Driver['channel'] | null {
    return this.#driver?.channel ?? null
  }

  get state(): RunState {
    if (this.record.ended) return this.record.ended.failed ? 'failed' : 'stopped'
    if (!this.#isReachable) return 'unreachable'
    if (!this.#driver) return 'starting'
    if (this.#questions > 0) return 'asking'
    return this.#isBusy || this.#waiting.length > 0 ? 'working' : 'idle'
  }

  /** Messages that wait are kept. */
  begin(): RunExecution {
    this.#execution?.abort()
    this.#execution = new AbortController()
    const { signal } = this.#execution
    // Through a Signal, so that a clean-up that throws takes neither the others nor main with it.
    const ended = new Signal()
    signal.addEventListener('abort', () => ended.emit())
    this.record.ended = this.#driver = this.alarm = null
    this.#isBusy = this.#isBriefed = false
    this.#isReachable = true
    this.changed.emit()
    const update = async (change: () => void): Promise<void> => {
      if (signal.aborted) return
      change()
      this.changed.emit()
      await this.#deliverNext()
    }
    return {
      signal,
      transcript: this.transcript,
      defer: (cleanUp) => (signal.aborted ? cleanUp() : void ended.on(cleanUp)),
      connect: (driver) => update(() => (this.#driver = driver)),
      setBusy: (isBusy) =>
        void update(() => {
          this.#isBusy = isBusy
          if (!isBusy) this.transcript.stopTools()
        }),
      setReachable: (isReachable) => void update(() => (this.#isReachable = isReachable)),
      raiseAlarm: (text) => signal.aborted || this.#raiseAlarm(text),
      ask: async (question, withdrawn) => {
        this.#countQuestions(1)
        return askUser(this.#core, this, question, AbortSignal.any([signal, withdrawn]))
          .catch(() => 'deny' as const)
          .finally(() => this.#countQuestions(-1))
      },
    }
  }

  /** Whether the agent has it now. If not, it waits. Whoever calls has attested the sender. */
  async send(from: Sender, text: string): Promise<boolean> {
    if (this.record.ended) {
      throw new Failure('conflict', `${this.id} has ended: ${this.record.ended.why}. The user can resume it.`)
    }
    if (from.kind !== 'user' && this.#waiting.length >= MOST_WAITING_MESSAGES) {
      throw new Failure(
        'too_large',
        `${MOST_WAITING_MESSAGES} messages already wait for ${this.id}. Send again when its turn has ended.`,
      )
    }
    const message = { key: newId('prt'), text: label(from, text) }
    this.#waiting.push(message)
    this.transcript.put(message.key, { kind: 'message', from, text, status: 'pending' })
    await this.#deliverNext()
    return this.isLive && !this.#waiting.includes(message)
  }

  /** Resolves when it next ends, with what the audit log keeps of that. */
  async ending(): Promise<Record<string, unknown>> {
    await waitFor(this.changed, () => !this.isLive, {})
    const { why, failed } = this.record.ended ?? {}
    return failed ? { error: why } : { stopped_by: why }
  }

  async interrupt(): Promise<void> {
    await this.#driver?.interrupt()
  }

  /** @param cause Follows "Ended:". It may quote the agent. */
  end(cause: string, failed = false): void {
    if (this.record.ended) return
    const why = cleanText(cause, LONGEST_CAUSE, this.#core.keychain.secrets)
    this.record.ended = { at: Date.now(), why, failed }
    this.#driver = null
    for (const { key } of this.#waiting.splice(0))
      this.transcript.put(key, { kind: 'message', status: 'failed' })
    this.transcript.stopTools()
    this.transcript.add({ kind: failed ? 'warning' : 'note', text: `Ended: ${why}.` })
    this.transcript.seal()
    this.#execution?.abort(new Failure('unavailable', `The run has ended: ${why}.`))
    this.changed.emit()
  }

  async #deliverNext(): Promise<void> {
    const [driver, message] = [this.#driver, this.#waiting[0]]
    if (!driver || !message || this.#isBusy || !this.#isReachable) return
    this.#isBusy = true
    this.#waiting.shift()
    this.transcript.moveToEnd(message.key)
    try {
      await driver.deliver((this.#isBriefed ? '' : briefing(this.record)) + message.text, message.key)
      this.#isBriefed = true
      this.transcript.put(message.key, { kind: 'message', status: 'done' })
    } catch (error) {
      if (this.isLive) this.#waiting.unshift(message)
      if (driver === this.#driver) this.#isBusy = false
      this.transcript.add({ kind: 'warning', text: `A message was not delivered: ${messageOf(error)}` })
    }
  }

  #countQuestions(change: number): void {
    this.#questions += change
    this.changed.emit()
  }

  #raiseAlarm(text: string): void {
    const title = `Authentication failed for ${this.client.name}`
    this.alarm = text
    this.#core.audit.note({
      kind: 'system',
      client: this.client,
      summary: `${title}: ${text}`,
      outcome: 'denied',
    })
    this.#core.notices.show({ id: `alarm ${this.id}`, tone: 'failure', title, lines: [text] })
    this.transcript.add({ kind: 'warning', text })
  }
}
