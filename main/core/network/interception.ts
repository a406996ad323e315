// What main and the proxy's interceptor ask of each other about the requests to a credential's host.
import { isIP } from 'node:net'
import { z } from 'zod'
import { Failure } from '../../model/failure.ts'
import { pushFindingsSchema } from '../../model/push.ts'
import { MOST_SHOWN_BODY_BYTES } from './constants.ts'

const text = z.string().max(20_000)

const interceptedTargetSchema = z.object({
  owner: text,
  host: text,
  port: z.int().min(1).max(65535),
  command: z.string().nullable(),
  /** Those that were allowed. Behind a company's proxy there may be none. */
  addresses: z.array(z.string().refine(isIP)).max(64),
})

const interceptedRequestSchema = z.object({
  /** Unique in this proxy. It is named again if the program stops waiting. */
  id: z.int(),
  target: interceptedTargetSchema,
  /** The credential whose placeholder the request holds, if any. */
  credential: text.nullable(),
  method: z.string().regex(/^[A-Z-]{1,20}$/),
  /** The path and the query. */
  url: text.startsWith('/'),
  /** A repository is its path as it was sent, without the first slash. */
  purpose: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('read') }),
    z.object({ kind: z.literal('fetch'), repository: text, isForPush: z.literal(true).optional() }),
    z.object({ kind: z.literal('push'), repository: text, findings: pushFindingsSchema }),
    /** The body is null if it is too long to show, or of unknown length. */
    z.object({
      kind: z.literal('write'),
      digest: text,
      body: z.string().max(MOST_SHOWN_BODY_BYTES).nullable(),
    }),
  ]),
})

export type InterceptedTarget = z.infer<typeof interceptedTargetSchema>
export type InterceptedRequest = z.infer<typeof interceptedRequestSchema>

export interface KeyAndCertificate {
  key: string
  cert: string
}

/** By which header and placeholder a request names a credential. */
export interface CredentialMark {
  name: string
  /** In lower case. */
  header: string
  placeholder: string
}

export interface Clearance {
  /** Of the request's credential. Null if it names none. */
  value: string | null
  /** Every value that this host may have been sent, since it can repeat one in any later reply. */
  masked: string[]
}

/** What the proxy asks. Main checks every argument. */
export interface InterceptionCalls {
  marksFor(target: InterceptedTarget): Promise<CredentialMark[]>
  /** Signed by the authority that only sandboxes trust. */
  certificateFor(target: InterceptedTarget): Promise<KeyAndCertificate>
  /** The authorities by which a real host's certificate is checked. */
  trustedAuthorities(): Promise<string[]>
  /** Where a push is stored while it is judged. */
  spoolFolder(): Promise<string>
  /** Waits for the user if need be. It rejects with the refusal. */
  clear(request: InterceptedRequest): Promise<Clearance>
  abandon(requestId: number): void
  /** Tells the command why the proxy itself did not carry a request. */
  reportRefusal(target: InterceptedTarget, reason: string): Promise<void>
  /** The host answered 401, so a value that came from a command may have run out. */
  reportRejected(target: InterceptedTarget, credential: string): void
}

export const INTERCEPTION_CALLS = [
  ...(['marksFor', 'certificateFor', 'trustedAuthorities', 'spoolFolder', 'clear'] as const),
  ...(['abandon', 'reportRefusal', 'reportRejected'] as const),
] satisfies (keyof InterceptionCalls)[]

/** Main's side, which the credentials provide. */
export interface Interception {
  marksFor(target: InterceptedTarget): CredentialMark[]
  certificateFor(target: InterceptedTarget): Promise<KeyAndCertificate>
  trustedAuthorities(): Promise<string[]>
  spoolFolder: string
  /** @param signal Aborts when the program stops waiting, or the proxy dies. */
  clear(request: InterceptedRequest, signal: AbortSignal): Promise<Clearance>
  noteRefusal(target: InterceptedTarget, reason: string): void
  noteRejected(target: InterceptedTarget, credential: string): void
}

/** Answers one proxy, and checks all that it says. */
export function answerInterceptor(
  current: () => Interception | null,
  proxyEnded: () => Promise<unknown>,
): InterceptionCalls {
  const waiting = new Map<number, AbortController>()
  let isWatchingProxy = false
  const interception = (): Interception => {
    const found = current()
    if (found) return found
    throw new Failure('unavailable', 'There are no credentials.')
  }
  const abandonAll = (): void => {
    for (const controller of waiting.values()) controller.abort()
  }
  return {
    marksFor: async (target) => interception().marksFor(interceptedTargetSchema.parse(target)),
    certificateFor: async (target) => interception().certificateFor(interceptedTargetSchema.parse(target)),
    trustedAuthorities: async () => interception().trustedAuthorities(),
    spoolFolder: async () => interception().spoolFolder,
    async clear(given) {
      const request = interceptedRequestSchema.parse(given)
      const controller = new AbortController()
      waiting.set(request.id, controller)
      if (!isWatchingProxy) void proxyEnded().then(abandonAll)
      isWatchingProxy = true
      return interception()
        .clear(request, controller.signal)
        .finally(() => waiting.delete(request.id))
    },
    abandon: (id) => waiting.get(id)?.abort(),
    reportRefusal: async (target, reason) =>
      interception().noteRefusal(interceptedTargetSchema.parse(target), String(reason).slice(0, 1000)),
    reportRejected: (target, name) =>
      interception().noteRejected(interceptedTargetSchema.parse(target), String(name)),
  }
}
