// The live grants. They are kept in memory only, so Quit ends them.

import { newId } from '../../lib/ids.ts'
import { Signal } from '../../lib/signal.ts'
import type { ClientRef } from '../../model/client.ts'
import type { Grant, GrantTerms } from '../../model/grant.ts'
import type { Recorder } from '../audit/entry.ts'
import { describeScope } from '../permissions/permissions.ts'

interface Held {
  grant: Grant
  client: ClientRef
  /** Ends it if the clock is set back; `expiresAt` ends it if the machine sleeps. */
  timer: NodeJS.Timeout
  isSpent: boolean
}

export class Grants {
  /** Fires for a renewed or shortened grant too. */
  readonly given = new Signal<Grant>()
  readonly ended = new Signal<Grant>()
  readonly #held = new Map<string, Held>()
  readonly #audit: Recorder

  constructor(audit: Recorder) {
    this.#audit = audit
  }

  /**
   * Only the gate calls this. Throws if it cannot be recorded.
   * @param renews A live grant that takes the new terms and keeps its id, so that what runs under it goes on.
   */
  give({ id: clientId, name }: ClientRef, terms: GrantTerms, by: string, renews?: string): Grant {
    const client = { id: clientId, name }
    const grantedAt = Date.now()
    const grant = {
      ...terms,
      id: renews ?? newId('grant'),
      clientId,
      grantedAt,
      expiresAt: grantedAt + terms.durationMs,
    }
    this.#audit.record({
      kind: 'grant',
      client,
      summary: `Granted: ${describeScope(terms.scope)}`,
      decision: 'allow',
      decidedBy: by,
      detail: { grant },
    })
    const timer = setTimeout(() => this.revoke(grant.id, 'its expiry'), terms.durationMs).unref()
    const earlier = this.#held.get(grant.id)
    clearTimeout(earlier?.timer)
    this.#held.set(grant.id, { grant, client, timer, isSpent: false })
    this.given.emit(grant)
    return grant
  }

  /** The grants that can allow a further call of this client. */
  of(clientId: string): Grant[] {
    this.sweep()
    return [...this.#held.values()]
      .filter((held) => held.grant.clientId === clientId && !held.isSpent)
      .map(({ grant }) => grant)
  }

  list(): { grant: Grant; client: ClientRef }[] {
    return [...this.#held.values()].map(({ grant, client }) => ({ grant, client }))
  }

  /** For a running call to check before each step. */
  isLive(id: string): boolean {
    this.sweep()
    return this.#held.has(id)
  }

  /** Runs a call under the grant. A single-use one is spent at once, and stays revocable until the call ends. */
  async use<T>(id: string, call: () => Promise<T>): Promise<T> {
    const held = this.#held.get(id)
    if (held?.grant.singleUse) held.isSpent = true
    if (held) this.#startCountdown(held)
    try {
      return await call()
    } finally {
      if (held?.isSpent) this.revoke(id, 'its one use')
    }
  }

  #startCountdown(held: Held): void {
    const { fromFirstUseMs, ...grant } = held.grant
    if (fromFirstUseMs === undefined) return
    held.grant = { ...grant, expiresAt: Math.min(grant.expiresAt, Date.now() + fromFirstUseMs) }
    clearTimeout(held.timer)
    held.timer = setTimeout(
      () => this.revoke(grant.id, 'its expiry'),
      held.grant.expiresAt - Date.now(),
    ).unref()
    this.given.emit(held.grant)
  }

  revoke(id: string, by: string): void {
    const held = this.#held.get(id)
    if (!held) return
    this.#held.delete(id)
    clearTimeout(held.timer)
    this.ended.emit(held.grant)
    this.#audit.note({
      kind: 'grant',
      client: held.client,
      summary: `Ended: ${describeScope(held.grant.scope)}`,
      decidedBy: by,
      detail: { grant_id: id },
    })
  }

  /** Ends the matching grants, and says how many there were. */
  revokeAll(by: string, matches: (grant: Grant) => boolean = () => true): number {
    const ending = [...this.#held.values()].filter(({ grant }) => matches(grant))
    for (const { grant } of ending) this.revoke(grant.id, by)
    return ending.length
  }

  sweep(): void {
    if (this.#held.size > 0) this.revokeAll('its expiry', (grant) => grant.expiresAt <= Date.now())
  }
}
