// Keeps the servers that run in step with those that are declared, and their tools on offer.
import { isDeepStrictEqual } from 'node:util'
import type { Needs } from '../../core/needs.ts'
import { Signal } from '../../lib/signal.ts'
import type { Client } from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import type { ToolChoices } from './choices/tool-choices.ts'
import { hasContent } from './content/catalog.ts'
import type { ServerOffer } from './content/hosted-content.ts'
import type { Declared } from './declarations/declaration.ts'
import { foldersOf, isWithin } from './running/server-access.ts'
import { Server, type ServerParts } from './server.ts'
import { toolsOf } from './tools.ts'

type Parts = ServerParts &
  Needs<'settings' | 'places' | 'tools' | 'content' | 'clients' | 'policies'> & { choices: ToolChoices }

interface Hosted {
  server: Server
  /** What it was last started with. Null once it is no longer declared. */
  basis: unknown
  /** What the gate last got from it. */
  published: unknown
  /** What clients were last told of. */
  publishedContent: unknown
}

export class Servers {
  readonly changed = new Signal()
  readonly #parts: Parts
  readonly #hosted = new Map<string, Hosted>()
  #audience = ''

  constructor(parts: Parts) {
    this.#parts = parts
  }

  find(id: string): Server | undefined {
    const hosted = this.#hosted.get(id)
    return hosted?.basis ? hosted.server : undefined
  }

  get(id: string): Server {
    const server = this.find(id)
    if (!server) throw new Failure('not_found', 'That server is no longer declared.')
    return server
  }

  all(): Server[] {
    return [...this.#hosted.keys()].flatMap((id) => this.find(id) ?? [])
  }

  reconcile(): void {
    const declared = this.#parts.sources.list().filter((entry) => entry.kind === 'declared')
    for (const [id, hosted] of this.#hosted) {
      if (!hosted.basis || declared.some((entry) => entry.id === id)) continue
      hosted.basis = null
      this.#parts.notices.dismiss(id)
      // Kept until its processes are gone, in case it is declared again meanwhile.
      void hosted.server.stop({ kind: 'stopped' }).then(() => hosted.basis || this.#hosted.delete(id))
    }
    for (const entry of declared) {
      const hosted = this.#hosted.get(entry.id) ?? this.#host(entry)
      const basis = this.#basisOf(entry)
      if (isDeepStrictEqual(basis, hosted.basis)) continue
      hosted.basis = basis
      this.#parts.notices.dismiss(entry.id)
      hosted.server.entry = entry
      hosted.server.start()
    }
    this.changed.emit()
  }

  /** Call when a client's access may have changed. */
  reconsiderOffers(): void {
    const servers = this.all().filter(({ offered, catalog }) => offered.length > 0 || hasContent(catalog))
    const clients = servers.length > 0 ? this.#parts.clients.list() : []
    const audience = JSON.stringify(
      servers.map((server) =>
        clients.filter((client) => this.#isOffered(server, client)).map(({ id }) => id),
      ),
    )
    if (audience !== this.#audience && servers.length > 0) this.#parts.tools.changed.emit()
    if (audience !== this.#audience && servers.some(({ catalog }) => hasContent(catalog)))
      this.#parts.content.changed.emit()
    this.#audience = audience
  }

  /** The servers whose resources and prompts the client may use. */
  offersTo(clientId: string): ServerOffer[] {
    const client = this.#parts.clients.get(clientId)
    return this.all().flatMap((server) => {
      const { catalog, entry } = server
      const { prefix } = this.#parts.records.of(entry)
      const isOffered = client && prefix && hasContent(catalog) && this.#isOffered(server, client)
      return isOffered ? [{ server, prefix, catalog }] : []
    })
  }

  /** A sandbox is built once, so a change to its folders takes a restart. */
  #basisOf(entry: Declared): unknown {
    const { env } = this.#parts.settings.current.allowlist
    return [entry, foldersOf(entry, this.#parts), env]
  }

  #host(entry: Declared): Hosted {
    const hosted: Hosted = {
      server: new Server(entry, this.#parts),
      basis: null,
      published: null,
      publishedContent: null,
    }
    this.#hosted.set(entry.id, hosted)
    hosted.server.changed.on(() => {
      this.#publish(hosted)
      this.#publishContent(hosted)
      this.changed.emit()
    })
    return hosted
  }

  #publish(hosted: Hosted): void {
    const { server } = hosted
    const { prefix } = this.#parts.records.of(server.entry)
    const { offered, inspection } = server
    // With the digest, the gate hears of a replaced server, and withdraws the requests for the earlier one.
    const offer =
      prefix && offered.length > 0
        ? [prefix, offered, inspection?.reach.needs, inspection?.content.digest]
        : null
    if (isDeepStrictEqual(offer, hosted.published)) return
    hosted.published = offer
    const offeredTo = (client: Client): boolean => this.#isOffered(server, client)
    this.#parts.tools.set(
      server.entry.id,
      prefix ? toolsOf(server, prefix, offeredTo, this.#parts.choices) : [],
    )
  }

  #publishContent(hosted: Hosted): void {
    const { catalog, inspection } = hosted.server
    const offer = hasContent(catalog) ? [catalog, inspection?.reach.needs] : null
    if (isDeepStrictEqual(offer, hosted.publishedContent)) return
    hosted.publishedContent = offer
    this.#parts.content.changed.emit()
  }

  #isOffered({ inspection }: Server, client: Client): boolean {
    return inspection !== null && isWithin(inspection.reach, client, this.#parts)
  }
}
