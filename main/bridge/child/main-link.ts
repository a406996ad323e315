// The child's end of the channel: tells main things, and asks it questions.
import type { CallToolResult, Tool as Listing } from '@modelcontextprotocol/server'
import { messageOf } from '../../failure.ts'
import type { Progress } from '../../gate/tool.ts'
import type { Caller, FromChild, ToChild } from '../messages.ts'

interface Question {
  resolve(value: unknown): void
  reject(error: Error): void
  onProgress?: (update: Progress) => void
}

export interface RunningCall {
  id: number
  result: Promise<CallToolResult>
}

export class MainLink {
  readonly tell: (message: FromChild) => void
  readonly #questions = new Map<number, Question>()
  #lastId = 0

  constructor(tell: (message: FromChild) => void) {
    this.tell = tell
  }

  list(caller: Caller): Promise<Listing[]> {
    return this.#ask({ type: 'list', id: ++this.#lastId, caller })
  }

  call(caller: Caller, name: string, input: unknown, onProgress?: (update: Progress) => void): RunningCall {
    const id = ++this.#lastId
    const result = this.#ask<CallToolResult>(
      { type: 'call', id, caller, name, arguments: input ?? {}, wantsProgress: onProgress !== undefined },
      onProgress,
    ).catch(
      (error): CallToolResult => ({ content: [{ type: 'text', text: messageOf(error) }], isError: true }),
    )
    return { id, result }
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
