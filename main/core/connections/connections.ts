// Decides the connections that leave sandboxes. An install makes hundreds of them in a few seconds, so only
// the first to each host takes the gate's whole path. The others wait for its answer, and are then decided by
// the same pure rule and counted with it.

import { digest } from '../../lib/digest.ts'
import type { Decision } from '../../model/decision.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import { asLocalhost, isAddress, spellTarget } from '../../model/host-pattern.ts'
import type { Block, Request } from '../../model/request.ts'
import type { Recorder } from '../audit/entry.ts'
import type { Clients } from '../clients/clients.ts'
import { Refused } from '../gate/approval-flow.ts'
import { Cancelled } from '../gate/attempt.ts'
import type { Gate } from '../gate/gate.ts'
import type { Policies } from '../gate/policies.ts'
import type { ConnectionAttempt, ConnectionVerdict, Network, Target } from '../network/network.ts'
import { type ConnectionAction, decideConnection, patternsAsked } from '../permissions/connection.ts'
import type { Grants } from '../requests/grants.ts'
import type { KillSwitch } from '../requests/kill-switch.ts'
import type { Requests } from '../requests/requests.ts'
import type { LiveSettings } from '../settings/live-settings.ts'
import { type CommandRef, RunningCommands } from './running-commands.ts'
import { keyOf } from './target-key.ts'
import { CONNECTION_TOOL, Traffic } from './traffic.ts'

interface Parts {
  network: Network
  audit: Recorder
  settings: LiveSettings
  killSwitch: KillSwitch
  requests: Requests
  grants: Omit<Grants, 'give'>
  clients: Clients
  policies: Policies
  gate: Gate
}

/** Gives the pattern by which a credential names the target, if the proxy is to read the connection's requests. */
export type FindCredentialHost = (target: Target) => string | undefined

/** Shorter than a record of traffic stays open, so that no connection is made without its intent in the log. */
const REUSE_MS = 1000

export class Connections {
  readonly commands = new RunningCommands((owner, summary) =>
    this.#parts.requests.list().some(({ client, wants }) => client?.id === owner && wants === summary),
  )
  readonly #parts: Parts
  readonly #traffic: Traffic
  /** The connection that is on its way through the gate, for each owner and host. */
  readonly #leading = new Map<string, Promise<void>>()
  readonly #waiting = new Set<Target>()
  readonly #restricted = new Set<CommandRef>()
  #findCredentialHost: FindCredentialHost = () => undefined

  constructor(parts: Parts) {
    this.#parts = parts
    const { network, settings, clients, grants, killSwitch } = parts
    this.#traffic = new Traffic(parts, this.commands)
    network.setPolicy((attempt) => this.decide(attempt))
    network.failed.on((failure) => {
      this.commands.noteFailure(failure)
      if (failure.cause === 'forbidden') this.#traffic.noteForbidden(failure)
    })
    this.commands.ended.on(({ owner, command }) =>
      grants.revokeAll(
        'the end of its command',
        ({ clientId, scope }) => clientId === owner && scope.kind === 'hosts' && scope.command === command,
      ),
    )
    for (const change of [settings.changed, clients.changed, killSwitch.changed])
      change.on(() => this.#cutDisallowed())
    grants.ended.on(({ scope }) => scope.kind === 'hosts' && this.#cutDisallowed())
  }

  /** Connections to these hosts need no request of their own, and go to the proxy's interceptor. */
  intercept(find: FindCredentialHost): void {
    this.#findCredentialHost = find
  }

  /** Until the returned function is called, that command uses no credential, and is refused where it would ask. */
  restrict(command: CommandRef): () => void {
    this.#restricted.add(command)
    return () => void this.#restricted.delete(command)
  }

  /**
   * Holds the attempt until it is decided. With `asPlainHost`, a credential's host counts like any other, which
   * is how the interceptor decides a request that uses no credential.
   */
  async decide(attempt: ConnectionAttempt, { asPlainHost = false } = {}): Promise<ConnectionVerdict> {
    this.#parts.settings.refresh()
    const isPlain = asPlainHost || this.#isRestricted(attempt)
    const credentialHost = isPlain ? undefined : this.#findCredentialHost(attempt)
    const action = { ...actionOf(attempt), ...(credentialHost && { credentialHost }) }
    this.commands.noteAttempt(attempt, summaryOf(attempt))
    this.#waiting.add(attempt)
    try {
      await this.#permit(attempt, action)
    } catch (error) {
      return { isAllowed: false, reason: toFailure(error).message }
    } finally {
      this.#waiting.delete(attempt)
    }
    // The proxy reuses a verdict for the whole sandbox, which is more than one command was allowed.
    const isForAll = this.#decideNow(attempt.owner, { ...action, command: null }).verdict === 'allow'
    return { isAllowed: true, reuseMs: isForAll ? REUSE_MS : 0, isIntercepted: credentialHost !== undefined }
  }

  /** Whether the attempt would need no request even if no credential named its host. */
  allowsAsPlainHost(attempt: ConnectionAttempt): boolean {
    return this.#decideNow(attempt.owner, actionOf(attempt)).verdict === 'allow'
  }

  close(): void {
    this.#traffic.close()
  }

  async #permit(attempt: ConnectionAttempt, action: ConnectionAction): Promise<void> {
    for (;;) {
      if (attempt.signal.aborted) throw new Cancelled()
      const isAllowed = this.#decideNow(attempt.owner, action).verdict === 'allow'
      if (isAllowed && this.#traffic.join(attempt, action)) return
      if (!isAllowed && this.#isRestricted(attempt)) {
        const reason = 'No rule or grant allows it.'
        this.#traffic.noteUnasked({ ...attempt, host: action.host, reason })
        throw new Failure('denied', reason)
      }
      // A program that tries again after a Deny must not ask again.
      const denial = isAllowed ? undefined : this.commands.denialOf(attempt)
      if (denial) throw denial
      // What is allowed never queues behind a request.
      const key = `${attempt.owner} ${isAllowed} ${patternsAsked(action)}`
      const ahead = this.#leading.get(key)
      const passing = ahead ?? this.#passGate(attempt, action).finally(() => this.#leading.delete(key))
      this.#leading.set(key, passing)
      try {
        // Even the first is then decided again: its grant may have ended while there was nothing to cut.
        await passing
      } catch (error) {
        if (ahead && error instanceof Cancelled) continue
        if (error instanceof Refused) this.commands.noteDenial(attempt, error)
        throw error
      }
    }
  }

  #isRestricted({ owner, command }: Target): boolean {
    return this.#restricted.values().some((each) => each.owner === owner && each.command === command)
  }

  async #passGate(attempt: ConnectionAttempt, action: ConnectionAction): Promise<void> {
    const { gate, requests } = this.#parts
    // A request outlasts a command that gave up on it, and would otherwise pile up with each new try.
    const hash = digest([CONNECTION_TOOL, action])
    requests.endAll(
      'a later connection to the same host took its place',
      (request) => isRequestFor(request, attempt) && request.hash !== hash,
    )
    this.#traffic.assertRoom(attempt.owner)
    await gate.perform({
      clientId: attempt.owner,
      name: CONNECTION_TOOL,
      action,
      summary: summaryOf(attempt),
      preview: previewOf(action),
      signal: attempt.signal,
      run: () => this.#traffic.open(attempt, action),
    })
  }

  #decideNow(owner: string, action: ConnectionAction): Decision {
    const { clients, policies, grants, killSwitch } = this.#parts
    const client = clients.get(owner)
    if (!client || killSwitch.state) return { verdict: 'deny', rule: 'Its client can do nothing now.' }
    return decideConnection(action, policies.of(client), grants.of(owner))
  }

  /** A connection stays open only while it would be allowed again. */
  #cutDisallowed(): void {
    const { network, killSwitch } = this.#parts
    network.cut((target) => {
      if (killSwitch.state) return true
      const isWaiting = this.#waiting.values().some((other) => keyOf(other) === keyOf(target))
      if (isWaiting && !this.#traffic.isOpen(target)) return false
      const isCut = this.#traffic.actionsTo(target).some((action) => {
        // A tunnel that nobody reads does not become a credential's because one has been added since.
        const credentialHost = action.credentialHost && this.#findCredentialHost(target)
        const now = { ...action, command: target.command, credentialHost }
        return this.#decideNow(target.owner, now).verdict !== 'allow'
      })
      if (isCut) this.commands.noteCut(target)
      return isCut
    })
  }
}

function actionOf({ host, port, command, resolved }: ConnectionAttempt): ConnectionAction {
  return {
    kind: 'connection',
    host: asLocalhost(host),
    port,
    command,
    // An address that is its own host adds nothing, and `localhost` has two that should share a request.
    resolved: resolved && { ...resolved, addresses: isAddress(host) ? [] : resolved.addresses.toSorted() },
  }
}

function summaryOf({ host, port }: Target): string {
  return `connect to ${spellTarget({ host: asLocalhost(host), port })}`
}

function isRequestFor({ client, wants }: Request, target: Target): boolean {
  return client?.id === target.owner && wants === summaryOf(target)
}

function previewOf({ command }: ConnectionAction): Block[] {
  return command === null
    ? [{ kind: 'facts', rows: [['Command', 'Not known']] }]
    : [{ kind: 'code', label: 'Command', text: command }]
}
