// The requests that legacy clients were sent and have yet to answer. Their ids are random, so the answer to a
// request of an earlier bridge child cannot pass for the answer to a new one.
import { randomUUID } from 'node:crypto'
import type { JSONRPCMessage } from '@modelcontextprotocol/server'
import type { LegacyRoute } from './input-relay.ts'

export class SentRequests {
  readonly #waiting = new Map<string, PromiseWithResolvers<unknown>>()

  /** @param owner The connection or session that alone may answer. */
  sender(owner: string, write: (message: JSONRPCMessage) => void): LegacyRoute['send'] {
    return async (request, signal) => {
      const id = randomUUID()
      const waiting = Promise.withResolvers<unknown>()
      const withdraw = (): void => {
        write({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } })
        waiting.reject(signal.reason)
      }
      this.#waiting.set(`${owner} ${id}`, waiting)
      signal.addEventListener('abort', withdraw)
      write({ jsonrpc: '2.0', id, ...request })
      try {
        return await waiting.promise
      } finally {
        signal.removeEventListener('abort', withdraw)
        this.#waiting.delete(`${owner} ${id}`)
      }
    }
  }

  /** Whether the message answers one of the owner's requests. */
  take(owner: string, message: unknown): boolean {
    const { id, method, result } = Object(message)
    const waiting = method === undefined && typeof id === 'string' && this.#waiting.get(`${owner} ${id}`)
    if (!waiting) return false
    if (result && typeof result === 'object') waiting.resolve(result)
    else waiting.reject(new Error('The client refused.'))
    return true
  }
}
