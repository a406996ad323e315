// Decides each request that the proxy reads on its way to a credential's host, and hands over the value.
import { isDeepStrictEqual } from 'node:util'
import type { Needs } from '../../core/needs.ts'
import { chooseAddresses } from '../../core/network/addresses.ts'
import type { Clearance, InterceptedRequest, InterceptedTarget } from '../../core/network/interception.ts'
import { type CredentialAction, decideCredential } from '../../core/permissions/credential.ts'
import { ownSubnets } from '../../lib/addresses.ts'
import { RateLimiter } from '../../lib/rate-limiter.ts'
import {
  type Credentials,
  credentialNamed,
  credentialsFor,
  usableCredentials,
} from '../../model/credential.ts'
import type { Allow } from '../../model/decision.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import { CREDENTIAL_TOOL, ReadRecords } from './read-records.ts'
import type { Uses } from './uses.ts'
import type { Values } from './values.ts'
import { actionOf, describeUse, previewOf, summaryOf } from './wording.ts'

/** Each request that takes the gate's whole path is stored on disk. */
const RECORDED = { atOnce: 600, perSecond: 20 }

export type DecisionsCore = Needs<
  | 'audit'
  | 'settings'
  | 'killSwitch'
  | 'grants'
  | 'clients'
  | 'policies'
  | 'gate'
  | 'connections'
  | 'lentCredentials'
>

export class Decisions {
  readonly #core: DecisionsCore
  readonly #values: Values
  readonly #uses: Uses
  readonly #reads: ReadRecords
  readonly #turns = new RateLimiter(RECORDED.atOnce, 1000, RECORDED.perSecond)

  constructor(core: DecisionsCore, values: Values, uses: Uses) {
    this.#core = core
    this.#values = values
    this.#uses = uses
    this.#reads = new ReadRecords(core.audit)
  }

  /** A child server is no client, and has secrets of its own. */
  credentialsOf(owner: string): Credentials {
    const client = this.#core.clients.get(owner)
    return client ? usableCredentials(this.#core.policies.of(client)) : {}
  }

  async clear(request: InterceptedRequest, signal: AbortSignal): Promise<Clearance> {
    const { target, credential: name } = request
    try {
      const value = await (name === null
        ? this.#withoutCredential(request, signal)
        : this.#with(name, request, signal))
      const masked = credentialsFor(this.credentialsOf(target.owner), target).flatMap(([each]) =>
        this.#values.usedBy(this.#core.lentCredentials.find(target.owner, each) ?? each),
      )
      return { value, masked }
    } catch (error) {
      const failure = toFailure(error)
      if (!signal.aborted) this.tell(target, failure.message)
      throw failure
    }
  }

  /** Puts the reason into the result of the command that sent the request. */
  tell(target: InterceptedTarget, reason: string): void {
    this.#core.connections.commands.noteRefusedRequest(target, reason)
  }

  close(): void {
    this.#reads.closeAll()
  }

  async #with(name: string, request: InterceptedRequest, signal: AbortSignal): Promise<string> {
    const { clients, lentCredentials } = this.#core
    const { owner } = request.target
    const current = (): Credentials[string] | undefined => credentialNamed(this.credentialsOf(owner), name)
    const action = actionOf(name, request)
    const credential = await this.#permit(action, request, signal).then(current, (error) => {
      const { code, message } = toFailure(error)
      throw new Failure(code, `The credential ${name} was not used to ${describeUse(action)}. ${message}`)
    })
    const loan = lentCredentials.find(owner, name)
    const value = credential && (await (loan ? this.#values.ofLoan(loan) : this.#values.of(name, credential)))
    // Its command may have taken a minute, in which the user can have taken the right away.
    this.#core.killSwitch.assertEnabled()
    const client = clients.get(owner)
    if (!value || !client || !isDeepStrictEqual(credential, current()))
      throw new Failure('denied', `The credential ${name} has been changed or removed.`)
    if (!loan) this.#uses.add(name, client.name, describeUse(action))
    return value
  }

  /**
   * The connection was let through unasked, because its requests are decided here. So a request with no
   * placeholder needs the right to read with one of the host's credentials, or else a rule for the host.
   */
  async #withoutCredential(request: InterceptedRequest, signal: AbortSignal): Promise<null> {
    const { connections } = this.#core
    const { target, purpose } = request
    const actions = credentialsFor(this.credentialsOf(target.owner), target).map(([name]) =>
      actionOf(name, request),
    )
    if (actions.some((action) => this.#allowedNow(target.owner, action))) return null
    const resolved = chooseAddresses(target.addresses, ownSubnets()) ?? {
      addresses: [],
      kind: 'public' as const,
    }
    const attempt = { ...target, resolved, signal }
    // Git first tries with no sign-in. One request for the fetch spares the user another for the host.
    if (purpose.kind === 'fetch' && actions[0] && !connections.allowsAsPlainHost(attempt)) {
      await this.#permit(actions[0], request, signal)
      return null
    }
    const verdict = await connections.decide(attempt, { asPlainHost: true })
    if (!verdict.isAllowed) throw new Failure('denied', verdict.reason)
    return null
  }

  async #permit(action: CredentialAction, request: InterceptedRequest, signal: AbortSignal): Promise<void> {
    const { gate, clients, connections } = this.#core
    const { target, url } = request
    const { owner, command } = target
    const summary = summaryOf(action)
    const isReading = action.use.kind === 'read' || action.use.kind === 'fetch'
    const keyFor = ({ rule }: Allow): string => JSON.stringify([owner, command, summary, rule])
    const allowed = isReading && this.#allowedNow(owner, action)
    if (allowed && this.#reads.join(keyFor(allowed), url)) return
    if (!this.#turns.take(owner))
      throw new Failure(
        'too_large',
        `A client can make ${RECORDED.perSecond} such requests a second. Slow down.`,
      )
    connections.commands.noteAttempt(target, summary)
    await gate.perform({
      clientId: owner,
      name: CREDENTIAL_TOOL,
      action,
      summary,
      preview: previewOf(request),
      signal,
      run: (allow, outcome) => {
        outcome.detail.request = `${request.method} ${url}`
        outcome.detail.command = command
        const client = clients.get(owner)
        if (isReading && client) this.#reads.open(keyFor(allow), client, summary)
      },
    })
  }

  #allowedNow(owner: string, action: CredentialAction): Allow | undefined {
    const { clients, policies, grants, killSwitch, settings } = this.#core
    settings.refresh()
    const client = clients.get(owner)
    if (!client || killSwitch.state) return undefined
    const decision = decideCredential(action, policies.of(client), grants.of(owner))
    return decision.verdict === 'allow' ? decision : undefined
  }
}
