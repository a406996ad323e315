// What each consent gave: a client, and its family of access and refresh tokens. Only hashes are kept.

import { z } from 'zod'
import type { SignInView } from '../../../preload/contract/remote.ts'
import type { SealedFile } from '../../core/keychain/seals.ts'
import type { Needs } from '../../core/needs.ts'
import { type Derive, hashOf, newSecret } from '../../lib/secrets.ts'
import { Signal } from '../../lib/signal.ts'
import type { Bearer } from '../../model/bridge.ts'

export const ACCESS_LASTS_MS = 30 * 60_000
export const UNUSED_LASTS_MS = 90 * 86_400_000
/** Clients refresh from several requests at once, and try again when an answer is lost. */
export const REUSE_GRACE_MS = 20_000
const MOST_LIVE_TOKENS = 32

const signInSchema = z.object({
  clientId: z.string(),
  /** The OAuth `client_id`. */
  registration: z.string(),
  resource: z.string(),
  redirectUri: z.string(),
  /** Of the part that all its refresh tokens share, by which a spent one is still recognised. */
  familyHash: z.string(),
  refreshHash: z.string(),
  refreshedAt: z.number(),
  spent: z.array(z.object({ hash: z.string(), at: z.number() })),
  access: z.array(z.object({ hash: z.string(), expiresAt: z.number() })),
})
export type SignIn = z.infer<typeof signInSchema>

export interface Tokens {
  access: string
  refresh: string
}

type Parts = Needs<'seals' | 'paths' | 'clock' | 'clients' | 'notices' | 'audit'>

const familyOf = (refreshToken: string): string => refreshToken.split('.', 1)[0] ?? ''

export class SignIns {
  readonly changed = new Signal()
  /** Fires with the id of an access token that has been revoked. */
  readonly ended = new Signal<string>()
  readonly #parts: Parts
  readonly #file: SealedFile<SignIn[]>
  /** The clients that have signed in and not yet used their token. */
  readonly #silent = new Set<string>()
  #stored: SignIn[]

  constructor(parts: Parts) {
    this.#parts = parts
    const schema = z.array(signInSchema)
    this.#file = parts.seals.open({ file: 'sign-ins.json', version: 1, schema, needsKey: true })
    this.#stored = (this.#file.load().value ?? []).filter(({ clientId }) => parts.clients.get(clientId))
    parts.clients.removed.on(({ id }) => {
      this.#silent.delete(id)
      if (this.#stored.some(({ clientId }) => clientId === id)) this.#tighten(this.#without(id))
    })
    this.endWhere((signIn) => isStale(signIn, this.#parts.clock.earliest()), '90 days without use')
  }

  list(): SignInView[] {
    return this.#stored.map(({ clientId, resource, redirectUri, refreshedAt }) => ({
      clientId,
      resource,
      redirectUri,
      refreshedAt,
      isSilent: this.#silent.has(clientId),
    }))
  }

  verify(token: string, resource: string): Bearer | null {
    const hash = hashOf(token)
    for (const signIn of this.#stored) {
      const found = signIn.access.find((access) => access.hash === hash)
      if (!found || found.expiresAt <= Date.now() || signIn.resource !== resource) continue
      if (this.#silent.delete(signIn.clientId)) this.changed.emit()
      return { clientId: signIn.clientId, expiresAt: found.expiresAt, tokenId: hash }
    }
    return null
  }

  /** The sign-in that a token belongs to, even a spent refresh token. */
  find(token: string): SignIn | undefined {
    const [hash, familyHash] = [hashOf(token), hashOf(familyOf(token))]
    return this.#stored.find(
      (signIn) => signIn.familyHash === familyHash || signIn.access.some((access) => access.hash === hash),
    )
  }

  begin(terms: Pick<SignIn, 'clientId' | 'registration' | 'resource' | 'redirectUri'>): Tokens {
    const family = newSecret('dbr_')
    const signIn = { ...terms, familyHash: hashOf(family), spent: [], access: [] }
    this.#silent.add(terms.clientId)
    return this.#issue(signIn, family + newSecret('.'))
  }

  /**
   * Null if the token is no good. Each refresh token is derived from the one before, so that a repeat
   * within the grace gets the same successor, and a family never forks into two that hide a theft.
   */
  refresh(signIn: SignIn, token: string, derive: Derive): Tokens | null {
    const family = familyOf(token)
    if (hashOf(family) !== signIn.familyHash) return null
    if (isStale(signIn, Date.now())) {
      // A refusal can be taken back when the clock is put right, and a removal cannot.
      if (isStale(signIn, this.#parts.clock.earliest())) this.end(signIn.clientId, '90 days without use')
      return null
    }
    const successor = (of: string): string => `${family}.${derive('refresh', of)}`
    const hash = hashOf(token)
    const spent = signIn.spent.filter(({ at }) => Date.now() - at <= REUSE_GRACE_MS)
    if (hash === signIn.refreshHash) {
      const latest = [...spent, { hash, at: Date.now() }].slice(-MOST_LIVE_TOKENS)
      return this.#issue({ ...signIn, spent: latest }, successor(token))
    }
    const place = spent.findIndex((earlier) => earlier.hash === hash)
    if (place >= 0) return this.#issue(signIn, spent.slice(place).reduce(successor, token))
    this.endForReuse(signIn.clientId, 'refresh token')
    return null
  }

  /** A refresh token takes the whole sign-in with it. */
  revoke(signIn: SignIn, token: string): void {
    const { clientId } = signIn
    const hash = hashOf(token)
    const access = signIn.access.filter((other) => other.hash !== hash)
    if (access.length === signIn.access.length) {
      this.end(clientId, 'the client, which signed out')
      return
    }
    this.#tighten([...this.#without(clientId), { ...signIn, access }])
    this.ended.emit(hash)
    const client = this.#parts.clients.get(clientId)
    this.#parts.audit.note({
      kind: 'consent',
      client,
      summary: 'Revoked an access token',
      decidedBy: 'the client',
    })
  }

  /** Removing the client also cuts its streams, and ends its grants and processes. */
  end(clientId: string, by: string): void {
    this.#parts.clients.remove(clientId, by)
  }

  /** Gives the names of the clients that it removed. */
  endWhere(matches: (signIn: SignIn) => boolean, by: string): string[] {
    const clients = this.#stored
      .filter(matches)
      .flatMap(({ clientId }) => this.#parts.clients.get(clientId) ?? [])
    for (const { id } of clients) this.end(id, by)
    return clients.map(({ name }) => name)
  }

  endForReuse(clientId: string, what: string): void {
    const client = this.#parts.clients.get(clientId)
    if (!client) return
    this.end(clientId, `the reuse of a spent ${what}`)
    this.#parts.notices.show({
      tone: 'warning',
      title: 'A remote client was signed out',
      lines: [
        `A spent ${what} of ${client.name} was used again, so someone else may have a copy.`,
        'All its tokens are revoked. Connect it again to go on.',
      ],
    })
  }

  #issue(signIn: Omit<SignIn, 'refreshHash' | 'refreshedAt'>, refresh: string): Tokens {
    const now = Date.now()
    const token = newSecret('dba_')
    const access = [...signIn.access, { hash: hashOf(token), expiresAt: now + ACCESS_LASTS_MS }]
      .filter(({ expiresAt }) => expiresAt > now)
      .slice(-MOST_LIVE_TOKENS)
    const next = [
      ...this.#without(signIn.clientId),
      { ...signIn, access, refreshHash: hashOf(refresh), refreshedAt: this.#parts.clock.latest() },
    ]
    this.#file.save(next)
    this.#stored = next
    this.changed.emit()
    return { access: token, refresh }
  }

  #without(id: string): SignIn[] {
    return this.#stored.filter(({ clientId }) => clientId !== id)
  }

  #tighten(next: SignIn[]): void {
    this.#stored = next
    this.changed.emit()
    this.#file.saveOrWarn(next)
  }
}

function isStale({ refreshedAt }: SignIn, now: number): boolean {
  return now - refreshedAt > UNUSED_LASTS_MS
}
