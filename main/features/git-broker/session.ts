// Main's side of one connection from a sandbox: what it was allowed, and whether that still holds.
import type { ClientOperation } from '../../core/gate/operation.ts'
import type { Needs } from '../../core/needs.ts'
import { decide } from '../../core/permissions/permissions.ts'
import type { Action } from '../../model/action.ts'
import type { NetworkMode } from '../../model/confinement.ts'
import type { Allow, Policy } from '../../model/decision.ts'
import { Failure } from '../../model/failure.ts'
import type { SessionEnd } from './messages.ts'

export type SessionParts = Needs<'gate' | 'clients' | 'policies' | 'grants' | 'killSwitch'>

/** The sandbox that a connection comes from. */
export interface Caller {
  owner: string
  network: NetworkMode | true
}

type Operation = Pick<ClientOperation<unknown>, 'name' | 'action' | 'summary' | 'preview'>

export class Session {
  readonly caller: Caller
  readonly #parts: SessionParts
  readonly #stopped = new AbortController()
  readonly #ended = Promise.withResolvers<SessionEnd>()
  readonly #allowed: { action: Action; allow: Allow }[] = []
  #needsNetwork = false

  constructor(parts: SessionParts, caller: Caller) {
    this.#parts = parts
    this.caller = caller
  }

  /** Aborts when the session is cut or has ended. Whatever was started for it must end then. */
  get signal(): AbortSignal {
    return this.#stopped.signal
  }

  get policy(): Policy {
    const client = this.#parts.clients.get(this.caller.owner)
    if (!client) throw new Failure('denied', 'This client is no longer paired with Drawbridge.')
    return this.#parts.policies.of(client)
  }

  /** Whether a rule or a grant covers the action now. Nothing is asked or recorded. */
  isCovered(action: Action): boolean {
    return decide(action, this.policy, this.#parts.grants.of(this.caller.owner)).verdict === 'allow'
  }

  /** Throws unless the sandbox has a network, and has the session cut when it loses it. */
  requireNetwork(): void {
    this.#needsNetwork = true
    this.assertStillAllowed()
  }

  /** Settles when the gate has allowed the operation. Its result is recorded when the session ends. */
  permit(operation: Operation): Promise<Allow> {
    const { promise, resolve, reject } = Promise.withResolvers<Allow>()
    // The gate records an operation whose signal has fired as cancelled, so it hears of the end only while it waits.
    const waiting = new AbortController()
    const cancel = (): void => waiting.abort()
    this.signal.throwIfAborted()
    this.signal.addEventListener('abort', cancel)
    this.#parts.gate
      .perform({
        ...operation,
        clientId: this.caller.owner,
        signal: waiting.signal,
        run: async (allow, outcome) => {
          this.signal.removeEventListener('abort', cancel)
          this.#allowed.push({ action: operation.action, allow })
          resolve(allow)
          const { code, refusal, sent, received } = await this.#ended.promise
          outcome.isError = code !== 0
          Object.assign(outcome.detail, { exit_code: code, sent, received }, refusal && { error: refusal })
        },
      })
      .catch(reject)
    return promise
  }

  /** A transfer that began under a grant outlasts the grant's expiry, but not its revoking. */
  assertStillAllowed(revokedGrantId?: string): void {
    this.#parts.killSwitch.assertEnabled()
    if (this.#needsNetwork && [this.caller.network, this.policy.connections].includes('off'))
      throw new Failure('denied', 'The network is off for this client, and that goes for git over SSH too.')
    for (const { action, allow } of this.#allowed) {
      const mayHaveEnded = allow.grantId ? allow.grantId === revokedGrantId : allow.entries !== undefined
      if (mayHaveEnded && !this.isCovered(action))
        throw new Failure('denied', 'This was stopped, because the rule or grant that allowed it has ended.')
    }
  }

  stop(reason: Failure): void {
    this.#stopped.abort(reason)
  }

  end(end: SessionEnd): void {
    this.stop(new Failure('unavailable', 'The request has ended.'))
    this.#ended.resolve(end)
  }
}
