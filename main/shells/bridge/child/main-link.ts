// The child's end of the channel: tells main things, and asks it questions.

import type { CallToolResult, InputRequiredResult, Tool as Listing } from '@modelcontextprotocol/server'
import type { ContentMethod } from '../../../core/gate/content.ts'
import type { Progress } from '../../../core/gate/tool.ts'
import { isDeeperThan } from '../../../lib/depth.ts'
import type { Rpc } from '../../../lib/rpc.ts'
import type { PlainRequest, PlainResponse } from '../../../model/bridge.ts'
import { messageOf, toFailure } from '../../../model/failure.ts'
import { type FromChild, type MainApi, MOST_DEPTH, type Sent } from '../messages.ts'
import { InputRelay, type InputRoute } from './input-relay.ts'

/** A modern client may get a child server's question in place of the result. */
export type CallAnswer = CallToolResult | InputRequiredResult

export interface ToolCall {
  name: string
  arguments: unknown
  onProgress?: (update: Progress) => void
  input?: InputRoute
}

interface ContentQuestion {
  method: ContentMethod
  params: { uri?: string; name?: string }
  input?: InputRoute
  onUpdate?(): void
}

export interface PendingAnswer<Answer> {
  id: number
  answer: Promise<Answer>
}

export function failed(text: string): CallToolResult {
  return { content: [{ type: 'text', text }], isError: true }
}

export function isTooDeep(value: unknown): boolean {
  return isDeeperThan(MOST_DEPTH, value)
}

export class MainLink {
  readonly input = new InputRelay((message) => this.tell(message))
  readonly #link: Rpc<MainApi>
  readonly #progress = new Map<number, ToolCall['onProgress']>()
  readonly #subscriptions = new Map<number, () => void>()
  #lastId = 0

  constructor(link: Rpc<MainApi>) {
    this.#link = link
  }

  tell(message: FromChild): void {
    this.#link.notify('hear', message)
  }

  list(connection: number): Promise<Listing[]> {
    return this.#ask({ type: 'list', connection })
  }

  /** The answer is null if main heard first that the call was lost or cancelled. It never rejects. */
  call(
    connection: number,
    { name, arguments: given = {}, onProgress, input }: ToolCall,
    isHarmless = false,
  ): PendingAnswer<CallAnswer | null> {
    const subject = `tools/call ${name}`
    const resumed = this.input.resume<CallToolResult | null>(subject, input)
    if (resumed) {
      if (this.#progress.has(resumed.id)) this.#progress.set(resumed.id, onProgress)
      return resumed
    }
    const id = ++this.#lastId
    if (isTooDeep(given)) {
      const text = `too_large: The arguments are nested more than ${MOST_DEPTH} deep. Flatten them.`
      return { id, answer: Promise.resolve(failed(text)) }
    }
    const route = input?.accepts.length ? input : undefined
    this.#progress.set(id, onProgress)
    const answer = this.#ask<CallToolResult | null>({
      type: 'call',
      id,
      connection,
      name,
      arguments: given,
      wantsProgress: onProgress !== undefined,
      isHarmless,
      accepts: route?.accepts,
    })
      .finally(() => this.#progress.delete(id))
      .catch((error) => failed(messageOf(error)))
    return { id, answer: route ? this.input.follow(id, subject, route, answer) : answer }
  }

  request(connection: number, { method, params, input, onUpdate }: ContentQuestion): PendingAnswer<object> {
    const subject = `${method} ${params.uri ?? params.name}`
    const resumed = this.input.resume<object>(subject, input)
    if (resumed) return resumed
    const id = ++this.#lastId
    const route = input?.accepts.length ? input : undefined
    if (onUpdate) this.#subscriptions.set(id, onUpdate)
    const answer = this.#ask<object>({
      type: 'request',
      id,
      connection,
      method,
      params,
      accepts: route?.accepts,
    })
    return { id, answer: route ? this.input.follow(id, subject, route, answer) : answer }
  }

  /** Cancels a request, or ends a subscription. */
  cancel(id: number): void {
    this.#subscriptions.delete(id)
    this.tell({ type: 'cancel', id })
  }

  /** Gives the id of the token's client, or null. */
  verify(question: Omit<Sent<'verify'>, 'type'>): Promise<string | null> {
    return this.#ask({ type: 'verify', ...question })
  }

  forward(listener: number, request: PlainRequest): PendingAnswer<PlainResponse> {
    const id = ++this.#lastId
    return { id, answer: this.#ask({ type: 'forward', id, listener, request }) }
  }

  showProgress(id: number, update: Progress): void {
    this.#progress.get(id)?.(update)
  }

  showUpdate(id: number): void {
    this.#subscriptions.get(id)?.()
  }

  #ask<Answer>(message: FromChild): Promise<Answer> {
    return this.#link.call('hear', message).catch((error) => {
      throw new Error(`${toFailure(error).code}: ${messageOf(error)}`)
    }) as Promise<Answer>
  }
}
