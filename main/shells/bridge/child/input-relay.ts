// Carries a child server's questions to the client whose call raised them.
//
// A legacy client is sent each question as a request. A modern client cannot be sent one: its call is answered
// with `input_required`, and it sends the call again with the answers. The call goes on in main meanwhile, so
// here the repeat is joined to it, and the gate decides and records it only once.

import { randomUUID } from 'node:crypto'
import { INVALID_PARAMS, type InputRequiredResult, ProtocolError } from '@modelcontextprotocol/server'
import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import { isDeeperThan } from '../../../lib/depth.ts'
import type { InputKind, InputRequest, InputRequests, InputResponses } from '../../../model/client-input.ts'
import { type FromChild, MOST_DEPTH, type ToChild } from '../messages.ts'
import type { PendingAnswer } from './main-link.ts'

const MOST_PARKED = 1024
const PARKED_MS = 10 * 60_000

export interface LegacyRoute {
  accepts: InputKind[]
  send(request: InputRequest, signal: AbortSignal): Promise<unknown>
}

export interface ModernRoute {
  accepts: InputKind[]
  /** Only the same client or connection can go on with a call. */
  owner: string
  state?: string
  responses?: InputResponses
}

export type InputRoute = LegacyRoute | ModernRoute

interface Conversation {
  id: number
  /** The method, and the tool, prompt or resource. */
  subject: string
  route: InputRoute
  result: Promise<unknown>
  questions: Map<number, { requests: InputRequests; withdrawn: AbortController }>
  /** The question that the client was last given. */
  shown?: number
  onQuestion?(): void
}

const offersSchema = z.object({
  elicitation: z.object({ form: z.unknown().optional(), url: z.unknown().optional() }).optional(),
  sampling: z.object({}).optional(),
})

export function acceptedBy(capabilities: unknown): InputKind[] {
  const { elicitation, sampling } = offersSchema.safeParse(capabilities).data ?? {}
  // Before there were modes, an empty object meant forms.
  const form = elicitation && (elicitation.form || !elicitation.url)
  return [form && 'form', elicitation?.url && 'url', sampling && 'sampling'].filter(Boolean) as InputKind[]
}

export class InputRelay {
  readonly #tell: (message: FromChild) => void
  readonly #running = new Map<number, Conversation>()
  /** The calls whose clients have yet to come back, by their `requestState`. */
  readonly #parked: LRUCache<string, Conversation>

  constructor(tell: (message: FromChild) => void) {
    this.#tell = tell
    this.#parked = new LRUCache({
      max: MOST_PARKED,
      ttl: PARKED_MS,
      ttlAutopurge: true,
      dispose: ({ id }, _state, reason) => void (reason === 'delete' || tell({ type: 'cancel', id })),
    })
  }

  /** Resolves with the result, or earlier with a question for a modern client. */
  follow<Result>(
    id: number,
    subject: string,
    route: InputRoute,
    result: Promise<Result>,
  ): Promise<Result | InputRequiredResult> {
    const conversation: Conversation = { id, subject, route, result, questions: new Map() }
    const end = (): void => {
      this.#running.delete(id)
      for (const { withdrawn } of conversation.questions.values()) withdrawn.abort()
      conversation.questions.clear()
    }
    this.#running.set(id, conversation)
    result.then(end, end)
    return 'send' in route ? result : this.#next(conversation)
  }

  /** Null unless the request goes on with an earlier one. Throws if its state is not one that was given out. */
  resume<Result>(
    subject: string,
    route: InputRoute | undefined,
  ): PendingAnswer<Result | InputRequiredResult> | null {
    if (!route || 'send' in route || route.state === undefined) return null
    const conversation = this.#parked.get(route.state)
    if (conversation?.subject !== subject || ownerOf(conversation) !== route.owner)
      throw new ProtocolError(INVALID_PARAMS, 'Invalid or expired requestState')
    this.#parked.delete(route.state)
    if (conversation.shown !== undefined) this.#answerFrom(route.responses, conversation, conversation.shown)
    return { id: conversation.id, answer: this.#next(conversation) }
  }

  ask({ id, question, requests }: Extract<ToChild, { type: 'ask' }>): void {
    const conversation = this.#running.get(id)
    if (!conversation) {
      this.#tell({ type: 'answered', question, responses: null })
      return
    }
    const { route, questions } = conversation
    const withdrawn = new AbortController()
    questions.set(question, { requests, withdrawn })
    if ('send' in route) {
      const answers = Object.entries(requests).map(async ([key, each]) => [
        key,
        await route.send(each, withdrawn.signal),
      ])
      void Promise.all(answers)
        .then(Object.fromEntries, () => null)
        .then((responses) => this.#answer(conversation, question, responses))
      return
    }
    // A client may bring the answers with its first request. They count for one question.
    this.#answerFrom(route.responses, conversation, question)
    route.responses = undefined
    if (questions.has(question)) conversation.onQuestion?.()
  }

  withdraw({ id, question }: Extract<ToChild, { type: 'withdraw' }>): void {
    const questions = this.#running.get(id)?.questions
    questions?.get(question)?.withdrawn.abort()
    questions?.delete(question)
  }

  /** Cancels the calls that wait for an owner that has gone. */
  abandon(owner: string): void {
    for (const [state, conversation] of [...this.#parked.entries()]) {
      if (ownerOf(conversation) !== owner) continue
      this.#parked.delete(state)
      this.#tell({ type: 'cancel', id: conversation.id })
    }
  }

  #next<Result>(conversation: Conversation): Promise<Result | InputRequiredResult> {
    const asked = new Promise<InputRequiredResult>((resolve) => {
      conversation.onQuestion = () => {
        const [first] = conversation.questions
        if (!first) return
        const requestState = randomUUID()
        conversation.shown = first[0]
        conversation.onQuestion = undefined
        this.#parked.set(requestState, conversation)
        const inputRequests = first[1].requests as InputRequiredResult['inputRequests']
        resolve({ resultType: 'input_required', inputRequests, requestState })
      }
      conversation.onQuestion()
    })
    return Promise.race([conversation.result as Promise<Result>, asked])
  }

  /** A question that is not answered in full stays open, and is asked again. */
  #answerFrom(given: InputResponses | undefined, conversation: Conversation, question: number): void {
    const keys = Object.keys(conversation.questions.get(question)?.requests ?? {})
    if (given && keys.length > 0 && keys.every((key) => Object.hasOwn(given, key)))
      this.#answer(conversation, question, Object.fromEntries(keys.map((key) => [key, given[key]])))
  }

  #answer(conversation: Conversation, question: number, responses: InputResponses | null): void {
    conversation.questions.delete(question)
    this.#tell({
      type: 'answered',
      question,
      responses: isDeeperThan(MOST_DEPTH, responses) ? null : responses,
    })
  }
}

function ownerOf({ route }: Conversation): string | null {
  return 'owner' in route ? route.owner : null
}
