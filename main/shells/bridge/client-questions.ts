// The questions of child servers that are on their way to clients, through one bridge child.
import type { ClientInput, InputKind, InputRequests, InputResponses } from '../../model/client-input.ts'
import { Failure } from '../../model/failure.ts'
import type { Send, Sent } from './messages.ts'

export class ClientQuestions {
  readonly #send: Send
  readonly #open = new Map<number, PromiseWithResolvers<InputResponses>>()
  #lastId = 0
  #hasEnded = false

  constructor(send: Send) {
    this.#send = send
  }

  /** The way back to the client of one call or request, if that client takes any questions. */
  inputFor({ id, accepts }: { id: number; accepts?: InputKind[] }): ClientInput | undefined {
    return accepts && { accepts, ask: (requests, signal) => this.#ask(id, requests, signal) }
  }

  settle({ question, responses }: Sent<'answered'>): void {
    const open = this.#open.get(question)
    if (responses) open?.resolve(responses)
    else open?.reject(new Failure('unavailable', 'The client refused the question, or gave no answer.'))
  }

  end(): void {
    this.#hasEnded = true
    for (const question of this.#open.keys()) this.settle({ type: 'answered', question, responses: null })
  }

  async #ask(id: number, requests: InputRequests, signal: AbortSignal): Promise<InputResponses> {
    signal.throwIfAborted()
    if (this.#hasEnded) throw new Failure('unavailable', 'The connection to the client has broken.')
    const question = ++this.#lastId
    const open = Promise.withResolvers<InputResponses>()
    const withdraw = (): void => {
      this.#send({ type: 'withdraw', id, question })
      open.reject(new Failure('unavailable', 'The question was withdrawn.'))
    }
    this.#open.set(question, open)
    signal.addEventListener('abort', withdraw)
    this.#send({ type: 'ask', id, question, requests })
    try {
      return await open.promise
    } finally {
      signal.removeEventListener('abort', withdraw)
      this.#open.delete(question)
    }
  }
}
