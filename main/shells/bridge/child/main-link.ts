// The child's end of the channel: tells main things, and asks it questions.

import type { CallToolResult, Tool as Listing } from '@modelcontextprotocol/server'
import type { Progress } from '../../../core/gate/tool.ts'
import type { Rpc } from '../../../lib/rpc.ts'
import type { PlainRequest, PlainResponse } from '../../../model/bridge.ts'
import { messageOf, toFailure } from '../../../model/failure.ts'
import type { FromChild, MainApi, Sent } from '../messages.ts'

/** Deeper values could exhaust main's stack. */
const MOST_DEPTH = 200

export interface ToolCall {
  name: string
  arguments: unknown
  onProgress?: (update: Progress) => void
}

export interface PendingAnswer<Answer> {
  id: number
  answer: Promise<Answer>
}

export function failed(text: string): CallToolResult {
  return { content: [{ type: 'text', text }], isError: true }
}

export function isTooDeep(value: unknown, room = MOST_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false
  return room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1))
}

export class MainLink {
  readonly #link: Rpc<MainApi>
  readonly #progress = new Map<number, ToolCall['onProgress']>()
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
    { name, arguments: input = {}, onProgress }: ToolCall,
    isHarmless = false,
  ): PendingAnswer<CallToolResult | null> {
    const id = ++this.#lastId
    if (isTooDeep(input)) {
      const text = `too_large: The arguments are nested more than ${MOST_DEPTH} deep. Flatten them.`
      return { id, answer: Promise.resolve(failed(text)) }
    }
    const wantsProgress = onProgress !== undefined
    this.#progress.set(id, onProgress)
    const answer = this.#ask<CallToolResult | null>({
      type: 'call',
      id,
      connection,
      name,
      arguments: input,
      wantsProgress,
      isHarmless,
    }).finally(() => this.#progress.delete(id))
    return { id, answer: answer.catch((error) => failed(messageOf(error))) }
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

  #ask<Answer>(message: FromChild): Promise<Answer> {
    return this.#link.call('hear', message).catch((error) => {
      throw new Error(`${toFailure(error).code}: ${messageOf(error)}`)
    }) as Promise<Answer>
  }
}
