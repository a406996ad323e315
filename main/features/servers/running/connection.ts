// Main's end of one session with a server. The SDK is loaded only in its thread.
import type { Socket } from 'node:net'
import { Worker } from 'node:worker_threads'
import type { CallToolResult } from '@modelcontextprotocol/server'
import type { RunContext } from '../../../core/gate/tool.ts'
import { Failure, messageOf } from '../../../model/failure.ts'
import type { ChildTool } from '../child-tool.ts'
import type { FromThread, Opening, ToThread } from './messages.ts'

const MOST_UNREAD_INPUT = 64 * 1024 * 1024

export type CallContext = Pick<RunContext, 'signal' | 'deadline' | 'progress'>

export interface ConnectionEvents {
  onTools(tools: ChildTool[]): void
  onLog(text: string): void
}

interface Pending extends PromiseWithResolvers<CallToolResult> {
  progress: CallContext['progress']
}

export class Connection {
  /** Resolves with the cause. */
  readonly ended: Promise<string>
  readonly #markEnded: (cause: string) => void
  readonly #thread: Worker
  readonly #events: ConnectionEvents
  readonly #pipes: { input: Socket; output: Socket } | null
  readonly #calls = new Map<number, Pending>()
  #cause: string | null = null
  #lastId = 0

  constructor(
    bundle: string,
    opening: Opening,
    pipes: { input: Socket; output: Socket } | null,
    events: ConnectionEvents,
  ) {
    const { promise, resolve } = Promise.withResolvers<string>()
    this.ended = promise
    this.#markEnded = resolve
    this.#events = events
    this.#pipes = pipes
    // A small young generation keeps a flood's garbage from swelling the app.
    this.#thread = new Worker(bundle, {
      workerData: opening,
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    })
      .on('message', (message: FromThread) => this.#hear(message))
      .on('error', (error) => this.end(`Its connection failed: ${messageOf(error)}`))
    pipes?.output.on('data', (bytes: Buffer) => {
      pipes.output.pause()
      this.#tell({ type: 'output', bytes })
    })
  }

  async call(name: string, input: Record<string, unknown>, context: CallContext): Promise<CallToolResult> {
    const { signal, deadline, progress } = context
    signal.throwIfAborted()
    if (this.#cause) throw cutShort(this.#cause)
    const id = ++this.#lastId
    const pending = { ...Promise.withResolvers<CallToolResult>(), progress }
    const cancel = (): void => this.#tell({ type: 'cancel', id })
    this.#calls.set(id, pending)
    signal.addEventListener('abort', cancel)
    try {
      this.#tell({ type: 'call', id, name, arguments: input, answerWithinMs: deadline - Date.now() })
      return await pending.promise
    } finally {
      signal.removeEventListener('abort', cancel)
      this.#calls.delete(id)
    }
  }

  /** Resolves when the calls now in flight have their answers. */
  idle(): Promise<unknown> {
    return Promise.allSettled([...this.#calls.values()].map(({ promise }) => promise))
  }

  /** Tells the server that the session is over. `ended` follows if it listens. */
  sayGoodbye(): void {
    if (this.#pipes) this.#pipes.input.end()
    else this.#tell({ type: 'close' })
  }

  /** Ending the thread closes its HTTP connections too. */
  end(cause: string): void {
    if (this.#cause) return
    this.#cause = cause
    void this.#thread.terminate()
    this.#pipes?.input.destroy()
    this.#pipes?.output.destroy()
    for (const { reject } of this.#calls.values()) reject(cutShort(cause))
    this.#markEnded(cause)
  }

  #tell(message: ToThread): void {
    this.#thread.postMessage(message)
  }

  #hear(message: FromThread): void {
    if (this.#cause) return
    const pending = 'id' in message ? this.#calls.get(message.id) : undefined
    if (message.type === 'input') this.#write(message.text)
    else if (message.type === 'read') this.#pipes?.output.resume()
    else if (message.type === 'log') this.#events.onLog(message.text)
    else if (message.type === 'tools') this.#events.onTools(message.tools)
    else if (message.type === 'progress') pending?.progress(message.update)
    else if (message.type === 'result') pending?.resolve(message.result)
    else if (message.type === 'error') pending?.reject(new Failure(message.code, message.message))
    else this.end(message.cause)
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
