// What passes between main and the thread that speaks MCP to the servers. A link is one session with one server.
import type { Progress } from '../../../core/gate/tool.ts'
import type { InputRequests, InputResponses } from '../../../model/client-input.ts'
import type { FailureCode } from '../../../model/failure.ts'
import type { ChildTool } from '../child-tool.ts'
import type { Catalog } from '../content/catalog.ts'
import type { OAuthOptions } from '../declarations/declaration.ts'
import type { SignIn, SignInNeed } from '../sign-in/sign-in.ts'

/** Below the bridge's own limit, so that a result that fits here reaches the client. */
export const MOST_MESSAGE_BYTES = 15 * 1024 * 1024
export const MOST_RESULT_DEPTH = 500
/** Main numbers its requests from here and the SDK from 0, so both can write to the same pipe. */
export const FIRST_REQUEST_ID = 1_000_000_000

export type Method =
  | 'tools/call'
  | 'resources/read'
  | 'resources/subscribe'
  | 'resources/unsubscribe'
  | 'prompts/get'
  | 'completion/complete'
export type Fields = Record<string, unknown>
export type Reply = { result: Fields } | { code: FailureCode; message: string }

export interface HttpTarget {
  url: string
  headers: Record<string, string>
  isSse: boolean
  /** The variables that name the company's proxy and certificate authorities. */
  company: Readonly<Record<string, string>>
  /** False if Drawbridge does not sign in to this server. */
  oauth: OAuthOptions | false
  signIn: SignIn | null
}

export interface ConnectOptions {
  version: string
  /** The folders that the server is told of. With none, it is not offered roots. */
  roots: readonly string[]
  /** Null for stdio, whose bytes main passes on. */
  http: HttpTarget | null
}

export interface SignInOrder extends Pick<HttpTarget, 'url' | 'company'> {
  oauth: OAuthOptions
  need: SignInNeed
}

/** What main can ask of a link. */
export interface LinkApi {
  /** Resolves when the server's output has been read, and more may come. */
  read(bytes: Uint8Array): Promise<void>
  /** `reply` follows. */
  request(id: number, method: Method, params: Fields): void
  cancel(id: number): void
  /** Ends the link if the server no longer answers. */
  probe(): void
  relistCatalog(): void
  sayGoodbye(): void
}

/** What a link can tell main. */
export interface LinkEvents {
  write(text: string): void
  log(text: string): void
  /** With `isPlain`, a tool's call needs nothing of the SDK, so main may write it to the pipe itself. */
  tools(tools: ChildTool[], isPlain: boolean): void
  catalog(catalog: Catalog): void
  progress(id: number, update: Progress): void
  reply(id: number, reply: Reply): void
  updated(uri: string): void
  /** @param id The request that the questions belong to. A legacy server does not say. */
  ask(question: number, id: number | null, requests: InputRequests): Promise<InputResponses>
  withdraw(question: number): void
  renewed(signIn: SignIn): Promise<void>
  end(cause: string, need?: SignInNeed): void
}

export interface ThreadApi {
  open(link: number, options: ConnectOptions): void
  toLink(link: number, method: keyof LinkApi, parameters: unknown[]): unknown
  /** Gives the address for the browser. The sign-in then waits for the browser until its link is closed. */
  beginSignIn(link: number, order: SignInOrder): Promise<string>
  finishSignIn(link: number): Promise<SignIn>
  close(link: number): void
}

export interface MainApi {
  fromLink(link: number, event: keyof LinkEvents, parameters: unknown[]): unknown
}

/** Calls the method that a message names. */
export function dispatch<Target extends object>(
  target: Target | undefined,
  method: keyof Target,
  parameters: unknown[],
): unknown {
  return target && Reflect.apply(target[method] as () => unknown, target, parameters)
}
