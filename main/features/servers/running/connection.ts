// Main's end of one session with a server. The SDK is loaded only in the servers' thread.

import type { Socket } from 'node:net'
import type { InputRequests, InputResponses } from '../../../model/client-input.ts'
import { Failure, messageOf } from '../../../model/failure.ts'
import type { ChildTool } from '../child-tool.ts'
import type { Catalog } from '../content/catalog.ts'
import type { SignIn, SignInNeed } from '../sign-in/sign-in.ts'
import {
  type ConnectOptions,
  FIRST_REQUEST_ID,
  type Fields,
  type LinkApi,
  type LinkEvents,
  type Method,
} from './messages.ts'
import { type CallContext, OpenRequest } from './open-request.ts'
import { LINE_END, readPlainAnswer } from './plain-answer.ts'
import type { ServerThread, ThreadLink } from './server-thread.ts'

const MOST_UNREAD_INPUT = 64 * 1024 * 1024
const TOO_LATE = 'It sent neither an answer nor progress in time, so the call was cancelled.'

export interface ConnectionEvents {
  onTools(tools: ChildTool[]): void
  onCatalog(catalog: Catalog): void
  onUpdated(uri: string): void
  onLog(text: string): void
  /** @param caller Null if no client is calling, or if several are and the server does not say which it means. */
  onAsk(requests: InputRequests, caller: CallContext | null, signal: AbortSignal): Promise<InputResponses>
  onRenewed(signIn: SignIn): Promise<void>
}

export interface Ending {
  cause: string
  /** Set if the server wants the user to sign in. */
  need?: SignInNeed
}

interface Pipes {
  input: Socket
  output: Socket
}

export class Connection {
  readonly ended: Promise<Ending>
  readonly #markEnded: (ending: Ending) => void
  readonly #link: ThreadLink
  readonly #pipes: Pipes | null
  readonly #requests = new Map<number, OpenRequest>()
  /** The requests that main wrote to the pipe itself. */
  readonly #written = new WeakSet<OpenRequest>()
  readonly #questions = new Map<number, AbortController>()
  #nextId = FIRST_REQUEST_ID
  #isPlain = false
  #isAtLineStart = true
  #failure: Failure | null = null

  constructor(
    thread: ServerThread,
    options: ConnectOptions,
    pipes: Pipes | null,
    listener: ConnectionEvents,
  ) {
    const { promise, resolve } = Promise.withResolvers<Ending>()
    this.ended = promise
    this.#markEnded = resolve
    this.#pipes = pipes
    const events: LinkEvents = {
      write: (text) => this.#write(text),
      log: listener.onLog,
      tools: (tools, isPlain) => {
        this.#isPlain = isPlain
        listener.onTools(tools)
      },
      catalog: listener.onCatalog,
      updated: listener.onUpdated,
      progress: (id, update) => this.#requests.get(id)?.progress(update),
      reply: (id, reply) => {
        const answer = this.#requests.get(id)?.answer
        if ('result' in reply) answer?.resolve(reply.result)
        else answer?.reject(new Failure(reply.code, reply.message))
      },
      ask: (question, id, requests) => this.#ask(question, id, requests, listener),
      withdraw: (question) => this.#questions.get(question)?.abort(),
      renewed: listener.onRenewed,
      end: (cause, need) => this.end(cause, need),
    }
    this.#link = thread.link({ events, onDeath: (error) => this.#fail(error) })
    this.#link.thread.notify('open', this.#link.id, options)
    pipes?.output.on('data', (bytes: Buffer) => this.#read(bytes, pipes.output))
  }

  async request(method: Method, params: Fields, context: CallContext): Promise<Fields> {
    const { signal } = context
    signal.throwIfAborted()
    if (this.#failure) throw this.#failure
    const id = this.#nextId++
    const giveUp = (message: string): void => {
      this.#tell('cancel', id)
      request.answer.reject(new Failure('unavailable', message))
    }
    const cancel = (): void => giveUp('The call was cancelled.')
    const request = new OpenRequest(context, () => {
      giveUp(TOO_LATE)
      this.#tell('probe')
    })
    this.#requests.set(id, request)
    signal.addEventListener('abort', cancel)
    try {
      if (this.#isPlain && method === 'tools/call') {
        const message = { jsonrpc: '2.0', id, method, params: { ...params, _meta: { progressToken: id } } }
        this.#written.add(request)
        this.#write(`${JSON.stringify(message)}\n`)
      } else this.#tell('request', id, method, params)
      return await request.answer.promise
    } finally {
      request.end()
      signal.removeEventListener('abort', cancel)
      this.#requests.delete(id)
    }
  }

  relistCatalog(): void {
    this.#tell('relistCatalog')
  }

  /** Resolves when the calls now in flight have their answers. */
  idle(): Promise<unknown> {
    return Promise.allSettled([...this.#requests.values()].map(({ answer }) => answer.promise))
  }

  /** Tells the server that the session is over. `ended` follows if it listens. */
  sayGoodbye(): void {
    if (this.#pipes) this.#pipes.input.end()
    else this.#tell('sayGoodbye')
  }

  /** Closing the link closes its HTTP connections too. */
  end(cause: string, need?: SignInNeed): void {
    this.#failure ??= new Failure(
      'unavailable',
      need
        ? 'The user must sign in to it again, on the Servers page of Drawbridge.'
        : `The server ended during the call, which may have had effects. ${cause}`,
    )
    this.#link.close()
    for (const { answer } of this.#requests.values()) answer.reject(this.#failure)
    for (const question of this.#questions.values()) question.abort()
    this.#pipes?.input.destroy()
    this.#pipes?.output.destroy()
    this.#markEnded({ cause, need })
  }

  #fail(error: unknown): void {
    this.end(`Its connection failed: ${messageOf(error)}`)
  }

  #tell<Name extends keyof LinkApi>(method: Name, ...parameters: Parameters<LinkApi[Name]>): void {
    this.#link.thread.notify('toLink', this.#link.id, method, parameters)
  }

  #read(bytes: Buffer, output: Socket): void {
    const plain = this.#isAtLineStart && this.#requests.size > 0 ? readPlainAnswer(bytes) : null
    const request = plain && this.#requests.get(plain.id)
    if (plain && request && this.#written.has(request)) {
      request.answer.resolve(plain.result)
      return
    }
    this.#isAtLineStart = bytes.at(-1) === LINE_END
    // Nothing more is read meanwhile, so a plain answer cannot overtake the progress before it.
    output.pause()
    this.#link.thread.call('toLink', this.#link.id, 'read', [bytes]).then(
      () => output.resume(),
      (error) => this.#fail(error),
    )
  }

  #write(text: string): void {
    const input = this.#pipes?.input
    if (input && input.writableLength > MOST_UNREAD_INPUT) this.end('It no longer reads its input.')
    else if (input?.writable) input.write(text)
  }

  async #ask(
    question: number,
    id: number | null,
    requests: InputRequests,
    { onAsk }: ConnectionEvents,
  ): Promise<InputResponses> {
    const candidates = [...this.#requests]
      .filter(([each, { context }]) => context.client && (id === null || each === id))
      .map(([, request]) => request)
    // One client must never be shown a question that another client's call has raised.
    const isOneClient = new Set(candidates.map(({ context }) => context.client?.id)).size === 1
    const caller = (isOneClient && candidates.at(-1)?.context) || null
    const withdrawn = new AbortController()
    const waits = candidates.map((request) => request.waitForInput())
    const signal = AbortSignal.any([withdrawn.signal, ...(caller ? [caller.signal] : [])])
    this.#questions.set(question, withdrawn)
    try {
      return await onAsk(requests, caller, signal)
    } finally {
      // If one of several questions has failed, the others are no longer wanted.
      withdrawn.abort()
      this.#questions.delete(question)
      for (const endWait of waits) endWait()
    }
  }
}
