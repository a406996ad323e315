// One call or operation on its way through the gate: its time limits, its progress, and what stops it.
import { expected } from '../../lib/diagnostics.ts'
import { Failure } from '../../model/failure.ts'
import type { Call } from './call.ts'
import type { Progress } from './tool.ts'

export const HOLD_MS = 45_000
/** Clients give up after 60 s. */
const ANSWER_WITHIN_MS = 50_000
const PROGRESS_EVERY_MS = 5000

export class Cancelled extends Failure {
  constructor() {
    super('unavailable', 'The call was cancelled.')
  }
}

type Caller = Pick<Call, 'cancelled' | 'lost' | 'progress' | 'input'>

export class Attempt {
  readonly clientId: string
  readonly startedAt = Date.now()
  readonly deadline: number
  /** Whether its intent has been recorded, so that its end is a result and not a refusal. */
  hasRun = false
  /** The id of its intent's event. What it asks for in mid-call is recorded under this id. */
  callId: number | undefined
  /** The request that it has waited for, which its record names. */
  waitedFor: { readonly requestId?: string } | undefined
  readonly #call: Caller
  readonly #holdMs: number | null
  readonly #controller = new AbortController()
  readonly #stopped = Promise.withResolvers<never>()
  readonly #cancel = (): void => this.stop(new Cancelled())
  #beats = 0

  /** @param holdMs How long it may wait for the user. Null waits until the request ends. With 0, nobody waits for its result either. */
  constructor(clientId: string, call: Caller, holdMs: number | null = HOLD_MS) {
    this.clientId = clientId
    this.#call = call
    this.#holdMs = holdMs
    this.deadline = this.startedAt + (holdMs === 0 ? 0 : ANSWER_WITHIN_MS)
    this.#stopped.promise.catch(expected('Nobody may be waiting for it'))
    if (call.cancelled.aborted) this.#cancel()
    else call.cancelled.addEventListener('abort', this.#cancel)
  }

  get signal(): AbortSignal {
    return this.#controller.signal
  }

  get input(): Call['input'] {
    return this.#call.input
  }

  stop(reason: Failure): void {
    this.#controller.abort(reason)
    this.#stopped.reject(reason)
  }

  /** A caller that was cut off will send the call again, so its action must not start now. */
  throwIfUnwanted(): void {
    this.signal.throwIfAborted()
    if (!this.hasRun && this.#call.lost.aborted) throw new Cancelled()
  }

  /** Waits for `work`, but throws as soon as the call is stopped. */
  unlessStopped<T>(work: T | Promise<T>): Promise<T> {
    return Promise.race([work, this.#stopped.promise])
  }

  /** Waits for the user, with progress, and throws `approval_pending` when the time is up. */
  async hold<T>(answer: Promise<T>, question: string): Promise<T> {
    const { promise: gaveUp, reject } = Promise.withResolvers<never>()
    const giveUp = (): void =>
      reject(
        new Failure(
          'approval_pending',
          `The user has not yet answered your request to ${question}. Tell them that it is waiting in Drawbridge, then send exactly the same call again; it will run at most once. With request_access, one answer covers a whole piece of work.`,
        ),
      )
    const beat = (): void =>
      this.#call.progress({
        progress: ++this.#beats,
        message: 'Waiting for the user to answer in Drawbridge',
      })
    const timer =
      this.#holdMs === null ? undefined : setTimeout(giveUp, this.startedAt + this.#holdMs - Date.now())
    const pulse = setInterval(beat, PROGRESS_EVERY_MS)
    // An approval must not run anything for a caller that is no longer there.
    const { lost } = this.#call
    if (lost.aborted) giveUp()
    lost.addEventListener('abort', giveUp)
    beat()
    try {
      return await Promise.race([this.#stopped.promise, gaveUp, answer])
    } finally {
      clearTimeout(timer)
      clearInterval(pulse)
      lost.removeEventListener('abort', giveUp)
    }
  }

  /** Progress may only grow, so a tool's own counts on from the waiting. */
  progress({ progress, total, message }: Progress): void {
    const offset = this.#beats > 0 ? this.#beats + 1 : 0
    this.#call.progress({
      progress: progress + offset,
      total: total === undefined ? undefined : total + offset,
      message,
    })
  }

  end(): void {
    this.#call.cancelled.removeEventListener('abort', this.#cancel)
  }
}
