// The child's end of the channel: tells main things, and asks it questions.
import type { CallToolResult, Tool as Listing } from '@modelcontextprotocol/server'
import type { Progress } from '../../../core/gate/tool.ts'
import type { PlainRequest, PlainResponse } from '../../../model/bridge.ts'
import { messageOf } from '../../../model/failure.ts'
import type { FromChild, Sent, ToChild } from '../messages.ts'

/** Deeper values could exhaust main's stack. */
const MOST_DEPTH = 200

export interface ToolCall {
  name: string
  arguments: unknown
  onProgress?: (update: Progress) => void
}

export interface Asked<Answer> {
  id: number
  answer: Promise<Answer>
}

interface Question {
  resolve(value: unknown): void
  reject(error: Error): void
  onProgress?: ToolCall['onProgress']
}

export function failed(text: string): CallToolResult {
  return { content: [{ type: 'text', text }], isError: true }
}

export function isTooDeep(value: unknown, room = MOST_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false
  return room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1))
}

export class MainLink {
  readonly tell: (message: FromChild) => void
  readonly #questions = new Map<number, Question>()
  #lastId = 0

  constructor(tell: (message: FromChild) => void) {
    this.tell = tell
  }

  list(connection: number): Promise<Listing[]> {
    return this.#ask({ type: 'list', id: ++this.#lastId, connection })
  }

  /** The answer is null if main heard first that the call was lost or cancelled. It never rejects. */
  call(
    connection: number,
    { name, arguments: input = {}, onProgress }: ToolCall,
    isHarmless = false,
  ): Asked<CallToolResult | null> {
    const id = ++this.#lastId
    if (isTooDeep(input)) {
      const text = `too_large: The arguments are nested more than ${MOST_DEPTH} deep. Flatten them.`
      return { id, answer: Promise.resolve(failed(text)) }
    }
    const wantsProgress = onProgress !== undefined
    const answer = this.#ask<CallToolResult | null>(
      { type: 'call', id, connection, name, arguments: input, wantsProgress, isHarmless },
      onProgress,
    )
    return { id, answer: answer.catch((error) => failed(messageOf(error))) }
  }

  /** Gives the id of the token's client, or null. */
  verify(question: Omit<Sent<'verify'>, 'type' | 'id'>): Promise<string | null> {
    return this.#ask({ type: 'verify', id: ++this.#lastId, ...question })
  }

  forward(listener: number, request: PlainRequest): Asked<PlainResponse> {
    const id = ++this.#lastId
    return { id, answer: this.#ask({ type: 'forward', id, listener, request }) }
  }

  hear(message: Extract<ToChild, { type: 'reply' | 'progress' }>): void {
    const question = this.#questions.get(message.id)
    if (message.type === 'progress') {
      question?.onProgress?.(message.update)
      return
    }
    this.#questions.delete(message.id)
    if (message.error === undefined) question?.resolve(message.value)
    else question?.reject(new Error(message.error))
  }

  #ask<Answer>(message: FromChild & { id: number }, onProgress?: Question['onProgress']): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.tell(message)
      this.#questions.set(message.id, { resolve, reject, onProgress })
    })
  }
}
