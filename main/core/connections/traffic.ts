// Gathers one command's connections to one host and port into a single event of the audit log, with their
// bytes. The gate has recorded the intent before a record is opened here.

import { LRUCache } from 'lru-cache'
import { formatBytes } from '../../model/bytes.ts'
import type { ClientRef } from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import { asLocalhost, spellTarget } from '../../model/host-pattern.ts'
import type { Recorder } from '../audit/entry.ts'
import type { Clients } from '../clients/clients.ts'
import type { Connection, Network, Target } from '../network/network.ts'
import type { ConnectionAction } from '../permissions/connection.ts'
import { ownerNameOf } from './owner-name.ts'
import type { RunningCommands } from './running-commands.ts'
import { keyOf } from './target-key.ts'

/** Stands in the tool's column of the audit log. */
export const CONNECTION_TOOL = 'connection'

interface Parts {
  network: Network
  audit: Recorder
  clients: Clients
}

type Refusal = Target & { reason: string }

interface Tally {
  target: Target
  client: ClientRef
  /** What was allowed, by the kind of place that the name led to, so that it can be decided again. */
  actions: Map<string, ConnectionAction>
  openedAt: number
  lastUsedAt: number
  connections: number
  sent: number
  received: number
}

/** How long after its last connection a record stays open, if its command has ended and if it has not. */
const SETTLE_MS = 1500
const IDLE_MS = 60_000
const MOST_HOSTS_AT_ONCE = 2000
const MOST_UNASKED_A_MINUTE = 100

export class Traffic {
  readonly #parts: Parts
  readonly #commands: RunningCommands
  readonly #tallies = new Map<string, Tally>()
  /** The latest actions for each owner, host and port, which stay for as long as a connection there is open. */
  readonly #latest = new Map<string, Tally['actions']>()
  readonly #forbiddenLately = new LRUCache<string, true>({ max: 1000, ttl: IDLE_MS })
  readonly #unaskedLately = new LRUCache<string, true>({ max: MOST_UNASKED_A_MINUTE, ttl: IDLE_MS })
  #timer: NodeJS.Timeout | undefined

  constructor(parts: Parts, commands: RunningCommands) {
    this.#parts = parts
    this.#commands = commands
    parts.network.ended.on((connection) => this.#count(connection))
  }

  assertRoom(owner: string): void {
    if (this.#tallies.size < MOST_HOSTS_AT_ONCE) return
    if (
      [...this.#tallies.values()].filter(({ target }) => target.owner === owner).length >= MOST_HOSTS_AT_ONCE
    )
      throw new Failure(
        'too_large',
        `A client can use ${MOST_HOSTS_AT_ONCE} hosts in a minute. Try again later.`,
      )
  }

  open(target: Target, action: ConnectionAction): void {
    this.#tallyOf(target)
    this.join(target, action)
  }

  /** False if the log holds no intent for this target yet. */
  join(target: Target, action: ConnectionAction): boolean {
    const tally = this.#tallies.get(keyOf(target))
    if (!tally) return false
    tally.lastUsedAt = Date.now()
    tally.actions.set(action.resolved?.kind ?? 'unresolved', action)
    this.#latest.set(keyOf({ ...target, command: null }), tally.actions)
    return true
  }

  isOpen(target: Target): boolean {
    return this.#tallies.has(keyOf(target))
  }

  /** What a connection was allowed as. One that reused the verdict of another command has that command's. */
  actionsTo(target: Target): ConnectionAction[] {
    const own = this.#tallies.get(keyOf(target))?.actions
    return [...((own?.size ? own : this.#latest.get(keyOf({ ...target, command: null })))?.values() ?? [])]
  }

  /** The proxy refuses these without asking the gate. A program that keeps trying gets one event a minute. */
  noteForbidden(failure: Refusal): void {
    this.#noteRefusal(failure, this.#forbiddenLately)
  }

  /** A page can name new hosts without end, so only the first of a minute are recorded. */
  noteUnasked(failure: Refusal): void {
    this.#unaskedLately.purgeStale()
    if (this.#unaskedLately.size < MOST_UNASKED_A_MINUTE) this.#noteRefusal(failure, this.#unaskedLately)
  }

  #noteRefusal(failure: Refusal, lately: LRUCache<string, true>): void {
    const key = keyOf({ ...failure, command: null })
    if (lately.has(key)) return
    lately.set(key, true)
    this.#parts.audit.note({
      kind: 'refusal',
      client: this.#clientOf(failure),
      tool: CONNECTION_TOOL,
      summary: `connect to ${spellTarget(failure)}`,
      decision: 'deny',
      decidedBy: failure.reason,
      outcome: 'denied',
      detail: { command: failure.command },
    })
  }

  /** At Quit, with the bytes so far of what is still open. */
  close(): void {
    for (const connection of this.#parts.network.connections()) this.#count(connection)
    for (const key of this.#tallies.keys()) this.#record(key)
    clearInterval(this.#timer)
  }

  #tallyOf(target: Target): Tally {
    const { owner, host, port, command } = target
    const tally = this.#tallies.get(keyOf(target)) ?? {
      target: { owner, host: asLocalhost(host), port, command },
      client: this.#clientOf(target),
      actions: new Map(),
      openedAt: Date.now(),
      lastUsedAt: Date.now(),
      connections: 0,
      sent: 0,
      received: 0,
    }
    this.#tallies.set(keyOf(target), tally)
    this.#timer ??= setInterval(() => this.#recordFinished(), SETTLE_MS / 3).unref()
    return tally
  }

  #clientOf(target: Target): ClientRef {
    return { id: target.owner, name: ownerNameOf(target, this.#parts.clients) }
  }

  #count(connection: Connection): void {
    const tally = this.#tallyOf(connection)
    tally.lastUsedAt = Date.now()
    tally.connections++
    tally.sent += connection.sent
    tally.received += connection.received
  }

  #recordFinished(): void {
    const connections = this.#parts.network.connections()
    const live = new Set(connections.map(keyOf))
    for (const [key, { target, lastUsedAt }] of this.#tallies) {
      const mayReturn = this.#commands.isRunning(target) || this.#isLiveRun(target.owner)
      if (!live.has(key) && Date.now() - lastUsedAt >= (mayReturn ? IDLE_MS : SETTLE_MS)) this.#record(key)
    }
    const inUse = [...connections, ...this.#tallies.values().map(({ target }) => target)]
    const places = new Set(inUse.map((target) => keyOf({ ...target, command: null })))
    for (const place of this.#latest.keys()) if (!places.has(place)) this.#latest.delete(place)
    if (this.#tallies.size > 0) return
    clearInterval(this.#timer)
    this.#timer = undefined
  }

  #isLiveRun(owner: string): boolean {
    return this.#parts.clients.get(owner)?.origin.kind === 'run'
  }

  #record(key: string): void {
    const tally = this.#tallies.get(key)
    this.#tallies.delete(key)
    if (!tally || tally.connections === 0) return
    const { client, target, connections, sent, received, actions } = tally
    const { host, port, command } = target
    const addresses = [...actions.values()].flatMap(({ resolved }) => resolved?.addresses ?? [])
    const count = connections === 1 ? '1 connection' : `${connections} connections`
    this.#parts.audit.note({
      kind: 'system',
      client,
      tool: CONNECTION_TOOL,
      summary: `Sent ${formatBytes(sent)} to ${spellTarget(target)} and received ${formatBytes(received)}, in ${count}`,
      outcome: 'ok',
      durationMs: tally.lastUsedAt - tally.openedAt,
      detail: { host, port, addresses, command, connections, bytes_sent: sent, bytes_received: received },
    })
  }
}
