// Main's end of one session with a server. The SDK is loaded only in its thread.

import type { Socket } from 'node:net'
import type { CallToolResult } from '@modelcontextprotocol/server'
import type { RunContext } from '../../../core/gate/tool.ts'
import { startThread, type Thread } from '../../../lib/worker-link.ts'
import { Failure, messageOf } from '../../../model/failure.ts'
import type { ChildTool } from '../child-tool.ts'
import type { ConnectOptions, MainApi, ThreadApi } from './messages.ts'

const MOST_UNREAD_INPUT = 64 * 1024 * 1024

export type CallContext = Pick<RunContext, 'signal' | 'deadline' | 'progress'>

export interface ConnectionEvents {
  onTools(tools: ChildTool[]): void
  onLog(text: string): void
}

export class Connection {
  /** Resolves with the cause. */
  readonly ended: Promise<string>
  readonly #markEnded: (cause: string) => void
  readonly #thread: Thread<ThreadApi>
  readonly #pipes: { input: Socket; output: Socket } | null
  readonly #calls = new Map<number, { answer: Promise<unknown>; progress: CallContext['progress'] }>()
  #lastId = 0

  constructor(
    bundle: string,
    opening: ConnectOptions,
    pipes: { input: Socket; output: Socket } | null,
    events: ConnectionEvents,
  ) {
    const { promise, resolve } = Promise.withResolvers<string>()
    this.ended = promise
    this.#markEnded = resolve
    this.#pipes = pipes
    const local: MainApi = {
      write: (text) => this.#write(text),
      log: (text) => events.onLog(text),
      tools: (tools) => events.onTools(tools),
      progress: (id, update) => this.#calls.get(id)?.progress(update),
      end: (cause) => this.end(cause),
    }
    const fail = (error: unknown): void => this.end(`Its connection failed: ${messageOf(error)}`)
    // A small young generation keeps a flood's garbage from swelling the app.
    const resourceLimits = { maxYoungGenerationSizeMb: 4 }
    this.#thread = startThread(bundle, { workerData: opening, resourceLimits, local }, fail)
    pipes?.output.on('data', (bytes: Buffer) => {
      pipes.output.pause()
      this.#thread.call('read', bytes).then(() => pipes.output.resume(), fail)
    })
  }

  async call(name: string, input: Record<string, unknown>, context: CallContext): Promise<CallToolResult> {
    const { signal, deadline, progress } = context
    signal.throwIfAborted()
    const id = ++this.#lastId
    const answer = this.#thread.call('call', id, name, input, deadline - Date.now())
    const cancel = (): void => this.#thread.notify('cancel', id)
    this.#calls.set(id, { answer, progress })
    signal.addEventListener('abort', cancel)
    try {
      return await answer
    } finally {
      signal.removeEventListener('abort', cancel)
      this.#calls.delete(id)
    }
  }

  /** Resolves when the calls now in flight have their answers. */
  idle(): Promise<unknown> {
    return Promise.allSettled([...this.#calls.values()].map(({ answer }) => answer))
  }

  /** Tells the server that the session is over. `ended` follows if it listens. */
  sayGoodbye(): void {
    if (this.#pipes) this.#pipes.input.end()
    else this.#thread.notify('close')
  }

  /** Ending the thread closes its HTTP connections too. */
  end(cause: string): void {
    void this.#thread.end(cutShort(cause))
    this.#pipes?.input.destroy()
    this.#pipes?.output.destroy()
    this.#markEnded(cause)
  }

  #write(text: string): void {
    const input = this.#pipes?.input
    if (input && input.writableLength > MOST_UNREAD_INPUT) this.end('It no longer reads its input.')
    else if (input?.writable) input.write(text)
  }
}

function cutShort(cause: string): Failure {
  return new Failure('unavailable', `The server ended during the call, which may have had effects. ${cause}`)
}
