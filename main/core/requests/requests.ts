// The questions that wait for the user. They live here, so closing the window loses nothing and allows nothing.

import { newId } from '../../lib/ids.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure } from '../../model/failure.ts'
import { type Answer, CHOICE_LABELS, type ChoiceId, type Request } from '../../model/request.ts'
import type { AuditEntry, Recorder } from '../audit/entry.ts'

export const REQUEST_LAPSES_MS = 10 * 60_000
export const MOST_REQUESTS_PER_SOURCE = 20
export const LAPSED = 'the request lapsed after 10 minutes without an answer'
export const UNATTENDED = 'nobody can answer: Drawbridge has no window and no terminal'

export interface RequestDraft extends Omit<Request, 'id' | 'askedAt' | 'lapsesAt'> {
  /** Whose share of the queue it uses. By default, its client's. */
  source?: string
  /** False if it waits for the user however long. */
  lapses?: boolean
  /** What the audit log keeps of the call behind it. */
  recorded?: Pick<AuditEntry, 'callId' | 'detail'>
  /** Carries out an allowing answer. If it throws, the user sees why and the request stays. */
  accept?(answer: Answer): void
}

export interface OpenedRequest {
  request: Request
  answer: Promise<Answer>
  /** Ends it unanswered, if it is still waiting. */
  withdraw(why: string): void
  /** Changes what it shows and offers, if it is still waiting. It stays a request about the same plan. */
  reword(wording: Pick<Request, 'blocks' | 'choices'>): void
}

interface Waiting {
  request: Request
  source: string
  accept: RequestDraft['accept']
  settle(answer: Answer): void
}

export class Requests {
  readonly changed = new Signal()
  readonly opened = new Signal<Request>()
  readonly ended = new Signal<{ request: Request; answer: Answer }>()
  readonly #waiting = new Map<string, Waiting>()
  readonly #audit: Recorder
  #isAttended: boolean

  constructor(audit: Recorder, isAttended: boolean) {
    this.#audit = audit
    this.#isAttended = isAttended
  }

  /** Sources take turns, so that one's flood cannot bury another's request. */
  list(): Request[] {
    const queues = [...Map.groupBy(this.#waiting.values(), ({ source }) => source).values()]
    const turns = queues.flatMap((queue) => queue.map(({ request }, turn) => ({ request, turn })))
    return turns.sort((a, b) => a.turn - b.turn).map(({ request }) => request)
  }

  get count(): number {
    return this.#waiting.size
  }

  /** Throws `denied` if the source has its share of requests waiting. */
  open({ source: named, lapses = true, accept, recorded, ...draft }: RequestDraft): OpenedRequest {
    const source = named ?? draft.client?.id ?? draft.kind
    if (
      [...this.#waiting.values()].filter((waiting) => waiting.source === source).length >=
      MOST_REQUESTS_PER_SOURCE
    ) {
      throw new Failure(
        'denied',
        `${MOST_REQUESTS_PER_SOURCE} of your requests are already waiting for the user. Wait for their answers.`,
      )
    }
    const askedAt = Date.now()
    const request = {
      ...draft,
      id: newId('req'),
      askedAt,
      lapsesAt: lapses ? askedAt + REQUEST_LAPSES_MS : null,
    }
    const withdraw = (why: string): void => this.#end(request.id, why)
    const { promise: answer, resolve } = Promise.withResolvers<Answer>()
    const timer = lapses ? setTimeout(() => this.#lapse(request.id), REQUEST_LAPSES_MS).unref() : undefined
    const settle = (given: Answer): void => {
      clearTimeout(timer)
      this.#waiting.delete(request.id)
      resolve(given)
      this.ended.emit({ request, answer: given })
      this.changed.emit()
    }
    this.#waiting.set(request.id, { request, source, accept, settle })
    this.#audit.note({
      ...recorded,
      kind: 'request',
      client: request.client,
      summary: request.wants,
      decision: 'ask',
      decidedBy: request.reason,
      detail: {
        ...namesOf(request),
        // An agent that asks about a tool of its own gives no plan, only its own words.
        ...(recorded?.detail ?? (request.kind === 'call' && { shown: request.blocks })),
      },
    })
    if (this.#isAttended) {
      this.opened.emit(request)
      this.changed.emit()
    } else {
      withdraw(UNATTENDED)
    }
    const reword: OpenedRequest['reword'] = (wording) => {
      const waiting = this.#waiting.get(request.id)
      if (!waiting) return
      waiting.request = { ...request, ...wording }
      this.changed.emit()
    }
    return { request, answer, withdraw, reword }
  }

  /** The user's answer. It counts only for the plan that the user saw. */
  answer(
    { id, hash, choice, form }: { id: string; hash: string; choice: ChoiceId; form?: unknown },
    by: string,
  ): void {
    this.sweep()
    const waiting = this.#waiting.get(id)
    if (!waiting) throw new Failure('not_found', 'That request is no longer waiting.')
    const { request } = waiting
    if (hash !== request.hash)
      throw new Failure('conflict', 'That answer is for another plan than the one that is waiting.')
    const answer = { choice, by, byUser: true, form }
    const entry = {
      kind: 'answer',
      client: request.client,
      summary: request.wants,
      decidedBy: describeAnswer(answer),
      detail: namesOf(request),
    } as const
    if (choice === 'deny') {
      waiting.settle(answer)
      this.#audit.note({ ...entry, decision: 'deny' })
      return
    }
    if (!request.choices.some((offered) => offered.id === choice)) {
      throw new Failure('invalid_input', `That request does not offer "${CHOICE_LABELS[choice]}".`)
    }
    this.#audit.record({ ...entry, decision: 'allow' })
    // Out of the queue first: what `accept` allows would otherwise withdraw this very request.
    this.#waiting.delete(id)
    try {
      waiting.accept?.(answer)
    } catch (error) {
      this.#waiting.set(id, waiting)
      throw error
    }
    waiting.settle(answer)
  }

  /** Ends the matching requests unanswered, and says how many there were. */
  endAll(why: string, matches: (request: Request) => boolean = () => true): number {
    const ending = this.list().filter(matches)
    for (const { id } of ending) this.#end(id, why)
    return ending.length
  }

  /** Timers stand still while the machine sleeps; the clock does not. */
  sweep(): void {
    for (const { request } of this.#waiting.values()) {
      if (request.lapsesAt !== null && request.lapsesAt <= Date.now()) this.#lapse(request.id)
    }
  }

  /** The terminal that answered requests has gone. */
  leaveUnattended(): void {
    this.#isAttended = false
    this.endAll(UNATTENDED)
  }

  #lapse(id: string): void {
    this.#end(id, LAPSED)
  }

  #end(id: string, why: string): void {
    const waiting = this.#waiting.get(id)
    if (!waiting) return
    waiting.settle({ choice: 'deny', by: why, byUser: false })
    const { client, wants } = waiting.request
    this.#audit.note({
      kind: 'answer',
      client,
      summary: wants,
      decidedBy: why,
      outcome: 'unanswered',
      detail: namesOf(waiting.request),
    })
  }
}

/** Ties the events of a request together in the audit log. */
function namesOf({ id, hash, kind }: Request): Record<string, unknown> {
  return { request_id: id, hash, kind }
}

export function describeAnswer({ choice, by, byUser }: Answer): string {
  return byUser ? `${by}: ${CHOICE_LABELS[choice]}` : by
}
