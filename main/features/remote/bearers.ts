// Named bearer tokens, for clients without OAuth. Each is a client of its own.
import { z } from 'zod'
import type { BearerView, IssuedToken } from '../../../preload/contract/remote.ts'
import type { SealedFile } from '../../core/keychain/seals.ts'
import type { Needs } from '../../core/needs.ts'
import { newId } from '../../lib/ids.ts'
import { hashOf, newSecret } from '../../lib/secrets.ts'
import { Signal } from '../../lib/signal.ts'
import type { Bearer } from '../../model/bridge.ts'
import { Failure } from '../../model/failure.ts'

type Parts = Needs<'seals' | 'keychain' | 'clients' | 'audit'>

/** No redirect target's host has a space, so no OAuth client has this. */
const BEARER_VIA = 'bearer token'
const storedSchema = z.object({ clientId: z.string(), hash: z.string(), issuedAt: z.number() })
type Stored = z.infer<typeof storedSchema>

const keychainName = (clientId: string): string => `bearer:${clientId}`

export class Bearers {
  readonly changed = new Signal()
  /** Fires with the id of a token that has been replaced. */
  readonly ended = new Signal<string>()
  readonly #parts: Parts
  readonly #file: SealedFile<Stored[]>
  #stored: Stored[]

  constructor(parts: Parts) {
    this.#parts = parts
    const schema = z.array(storedSchema)
    this.#file = parts.seals.open({ file: 'bearers.json', version: 1, schema, needsKey: true })
    this.#stored = this.#file.load().value ?? []
    for (const { clientId } of this.#stored) if (!parts.clients.get(clientId)) this.#forget(clientId)
    parts.clients.removed.on(({ id }) => this.#forget(id))
  }

  list(): BearerView[] {
    return this.#parts.clients
      .list()
      .filter(({ id }) => this.#isBearerClient(id))
      .map(({ id }) => ({
        clientId: id,
        issuedAt: this.#stored.find(({ clientId }) => clientId === id)?.issuedAt ?? null,
      }))
  }

  verify(token: string): Bearer | null {
    const hash = hashOf(token)
    const found = this.#stored.find((stored) => stored.hash === hash)
    return found ? { clientId: found.clientId, expiresAt: null, tokenId: hash } : null
  }

  async issue(name: string, by: string): Promise<IssuedToken> {
    const { clients } = this.#parts
    if (clients.list().some((client) => client.name === name && this.#isBearerClient(client.id)))
      throw new Failure('conflict', `A token is already named ${name}. Rotate it, or choose another name.`)
    const origin = { kind: 'remote', via: BEARER_VIA } as const
    const { id } = clients.add(
      {
        id: newId('client'),
        name,
        origin,
        access: 'confined',
        network: true,
        byHost: clients.startsByHost,
        pairedAt: null,
      },
      by,
    )
    try {
      return await this.#issueToken(id, 'Issued a bearer token', by)
    } catch (error) {
      clients.remove(id, 'the failure to store its token')
      throw error
    }
  }

  /** The client keeps its grants and jobs. The old token stops working at once. */
  async rotate(clientId: string, by: string): Promise<IssuedToken> {
    if (!this.#isBearerClient(clientId)) throw new Failure('not_found', 'That client has no bearer token.')
    return this.#issueToken(clientId, 'Rotated its bearer token', by)
  }

  #isBearerClient(id: string): boolean {
    const origin = this.#parts.clients.get(id)?.origin
    return origin?.kind === 'remote' && origin.via === BEARER_VIA
  }

  async #issueToken(clientId: string, summary: string, by: string): Promise<IssuedToken> {
    const { audit, clients, keychain } = this.#parts
    const token = newSecret('dbb_')
    audit.record({
      kind: 'consent',
      client: clients.get(clientId),
      summary,
      decision: 'allow',
      decidedBy: by,
    })
    const old = this.#stored.find((stored) => stored.clientId === clientId)
    const others = this.#stored.filter((stored) => stored !== old)
    const next = [...others, { clientId, hash: hashOf(token), issuedAt: Date.now() }]
    this.#file.save(next)
    this.#stored = next
    if (old) this.ended.emit(old.hash)
    this.changed.emit()
    await keychain.set(keychainName(clientId), token)
    return { clientId, token }
  }

  #forget(clientId: string): void {
    if (!this.#stored.some((stored) => stored.clientId === clientId)) return
    this.#stored = this.#stored.filter((stored) => stored.clientId !== clientId)
    this.changed.emit()
    this.#file.saveOrWarn(this.#stored)
    void this.#parts.keychain.delete(keychainName(clientId))
  }
}
