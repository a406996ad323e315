// Typed calls in both directions over a message port. A `Failure` keeps its code on the way.
import { createBirpc } from 'birpc'
import { Failure, messageOf } from '../model/failure.ts'
import { logError } from './diagnostics.ts'

export type Methods<Api> = { [Name in keyof Api]: (...parameters: never[]) => unknown }

export interface Port {
  postMessage(message: unknown): void
  on(event: 'message', listener: (message: unknown) => void): unknown
}

export interface Rpc<Remote extends Methods<Remote>> {
  call<Name extends keyof Remote & string>(
    method: Name,
    ...parameters: Parameters<Remote[Name]>
  ): Promise<Awaited<ReturnType<Remote[Name]>>>
  /** Calls without waiting for an answer. After `close` it does nothing. */
  notify<Name extends keyof Remote & string>(method: Name, ...parameters: Parameters<Remote[Name]>): void
  /** Rejects the waiting calls and all later ones with `error`. Nothing is sent or heard afterwards. */
  close(error: Error): void
}

/** Of birpc's message, only the error matters here. */
interface Message {
  e?: Partial<Failure>
}

export function openRpc<Remote extends Methods<Remote>>(port: Port, local: object): Rpc<Remote> {
  let closedBy: Error | undefined
  const link = createBirpc<Record<string, (...parameters: unknown[]) => never>, object, false>(local, {
    post: (message) => closedBy || port.postMessage(message),
    on: (hear) => void port.on('message', (message) => closedBy || hear(message)),
    serialize: (message: Message) => (message.e ? { ...message, e: flatten(message.e) } : message),
    deserialize: (message: Message) => (message.e ? { ...message, e: toError(message.e) } : message),
    resolver: (name, method) =>
      method && ((...parameters) => answer(name, () => method.apply(local, parameters))),
    // birpc names the method when its result cannot be sent. The caller is then sent that error instead.
    onGeneralError: (_error, method) => method !== undefined,
    proxify: false,
    timeout: -1,
  })
  return {
    call: (method, ...parameters) =>
      closedBy ? Promise.reject(closedBy) : link.$call(method, ...parameters),
    notify(method, ...parameters) {
      link.$callEvent(method, ...parameters).catch((error) => logError(`Sending ${method}`, error))
    },
    close(error) {
      closedBy ??= error
      link.$rejectPendingCalls(({ reject }) => reject(error))
    },
  }
}

/** Logs an unforeseen error where it still has its stack, since a notification has no caller to hear of it. */
async function answer(name: string, run: () => unknown): Promise<unknown> {
  try {
    return await run()
  } catch (error) {
    if (!(error instanceof Failure)) logError(`Answering ${name}`, error)
    throw error
  }
}

function flatten(error: unknown): Partial<Failure> {
  return { code: error instanceof Failure ? error.code : undefined, message: messageOf(error) }
}

function toError({ code, message = '' }: Partial<Failure>): Error {
  return code ? new Failure(code, message) : new Error(message)
}
