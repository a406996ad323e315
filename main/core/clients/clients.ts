// Who the clients are: the paired ones, kept across restarts, and strangers waiting to be paired.

import { z } from 'zod'
import { expected } from '../../lib/diagnostics.ts'
import { newId } from '../../lib/ids.ts'
import { Signal } from '../../lib/signal.ts'
import {
  type Client,
  clientSchema,
  networkOf,
  type Peer,
  type Program,
  reachesMore,
} from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import type { Answer } from '../../model/request.ts'
import type { Recorder } from '../audit/entry.ts'
import type { SealedFile, Seals } from '../keychain/seals.ts'
import type { KillSwitch } from '../requests/kill-switch.ts'
import type { Requests } from '../requests/requests.ts'
import type { NetworkChoices } from './network-choices.ts'
import { Pairings } from './pairings.ts'
import { describeProgram, programKey } from './program.ts'

interface Parts {
  seals: Seals
  audit: Recorder
  requests: Requests
  killSwitch: Pick<KillSwitch, 'state'>
  networkChoices: NetworkChoices
  identify(peer: Peer): Promise<Program>
}

const LONGEST_NAME = 80
const NETWORK_WORDS = { open: 'open', hosts: 'by host', off: 'off' }

export class Clients {
  readonly changed = new Signal()
  /** A client connected or disconnected. */
  readonly presenceChanged = new Signal<string>()
  readonly removed = new Signal<Client>()
  /** A client lost full access or some of the network, which its running processes still have. */
  readonly narrowed = new Signal<Client>()
  readonly #parts: Parts
  readonly #file: SealedFile<Client[]>
  readonly #paired = new Map<string, Client>()
  /** Runs, and clients paired under a locked keychain, where saving would cost all the others their seal. */
  readonly #untilQuit = new Set<string>()
  /** Runs whose first request has no answer yet. The gate knows them, and no list shows them. */
  readonly #applicants = new Map<string, Client>()
  readonly #connections = new Map<string, number>()
  readonly #pairings: Pairings

  constructor(parts: Parts) {
    this.#parts = parts
    this.#pairings = new Pairings(parts.requests, (client, by) =>
      // The user may have switched to hosts while the request waited.
      this.add({ ...client, byHost: this.startsByHost }, by),
    )
    this.#file = parts.seals.open({ file: 'clients.json', version: 1, schema: z.array(clientSchema) })
    const { trust, value } = this.#file.load()
    // With no key to check the file, a pairing is still believed, but full access is not.
    for (const client of value ?? [])
      this.#paired.set(client.id, trust === 'sealed' ? client : { ...client, access: 'confined' })
    if (trust === 'unverified' && parts.seals.hasKey) this.#file.saveOrWarn(this.#stored())
  }

  /** Whether a client or run that is added now has its connections decided by host. */
  get startsByHost(): boolean {
    return this.#parts.networkChoices.current.byHost
  }

  get(id: string): Client | undefined {
    return this.#paired.get(id) ?? this.#applicants.get(id) ?? this.#pairings.get(id)
  }

  /** The paired clients. */
  list(): Client[] {
    return [...this.#paired.values()]
  }

  /** Finds the client behind a socket's peer, and asks the user to pair one that is new. */
  async meet(peer: Peer, claimedName: string, kind: 'local' | 'browser' = 'local'): Promise<Client> {
    const program = await this.#parts.identify(peer)
    const name = claimedName.trim().slice(0, LONGEST_NAME) || 'Unnamed client'
    const key = programKey(program)
    const isSame = (known: Client): boolean =>
      known.name === name && known.origin.kind === kind && programKey(known.origin.program) === key
    const known = this.list().find(isSame)
    if (known) return known
    const stranger =
      this.#pairings.find(isSame) ??
      this.#pairings.admit({
        id: newId('client'),
        name,
        origin: { kind, program },
        access: 'confined',
        network: true,
        byHost: this.startsByHost,
        pairedAt: null,
      })
    if (!this.#parts.killSwitch.state)
      this.askToPair(stranger.id).catch(expected('The client is told when it calls'))
    return stranger
  }

  /** The user's answer on pairing a stranger. Asking again joins the request that is waiting. */
  askToPair(id: string): Promise<Answer> {
    return this.#pairings.ask(id)
  }

  /** Lets a run ask for its task, which takes the place of a pairing. Follow it with `add` or `remove`. */
  addApplicant(draft: Client): Client {
    const client = { ...draft, pairedAt: Date.now() }
    this.#applicants.set(client.id, client)
    return client
  }

  /** Adds a client that the user has let in, or an agent run. */
  add(draft: Client, by: string): Client {
    const client = { ...draft, pairedAt: draft.pairedAt ?? Date.now() }
    this.#parts.audit.record({
      kind: 'pairing',
      client,
      summary: `Paired ${describeOrigin(client)}`,
      decision: 'allow',
      decidedBy: by,
      detail: { client },
    })
    const isStored = this.#stored().some(({ id }) => id === client.id)
    if (client.origin.kind === 'run' || (this.#file.wouldUnseal() && !isStored))
      this.#untilQuit.add(client.id)
    else this.#file.save([...this.#stored().filter(({ id }) => id !== client.id), client])
    this.#applicants.delete(client.id)
    this.#paired.set(client.id, client)
    this.changed.emit()
    return client
  }

  update(id: string, change: Partial<Pick<Client, 'access' | 'network' | 'byHost'>>, by: string): void {
    const before = this.#paired.get(id)
    if (!before) throw new Failure('not_found', 'That client is not paired.')
    const client = {
      ...before,
      access: change.access ?? before.access,
      network: change.network ?? before.network,
      byHost: change.byHost ?? before.byHost,
    }
    if (client.origin.kind === 'run' && client.access === 'full')
      throw new Failure('denied', 'An agent run is always confined.')
    const summary = `Set to ${client.access === 'full' ? 'full access' : 'confined'}, network ${NETWORK_WORDS[networkOf(client)]}`
    const entry = { kind: 'pairing', client, summary, decidedBy: by } as const
    const widens = hasMore(client, before)
    if (widens) this.#parts.audit.record(entry)
    this.#paired.set(id, client)
    this.changed.emit()
    if (hasMore(before, client))
      for (const affected of [client, ...this.#descendantsOf(id)]) this.narrowed.emit(affected)
    if (!widens) this.#parts.audit.note(entry)
    if (!this.#untilQuit.has(id)) this.#file.saveOrWarn(this.#stored())
  }

  /** Removes the client and those below it. */
  remove(id: string, by: string): void {
    const applicant = this.#applicants.get(id)
    this.#applicants.delete(id)
    if (applicant) this.removed.emit(applicant)
    const client = this.#paired.get(id)
    if (!client) return
    const wasStored = !this.#untilQuit.has(id)
    for (const gone of [client, ...this.#descendantsOf(id)]) {
      this.#untilQuit.delete(gone.id)
      this.#paired.delete(gone.id)
      this.removed.emit(gone)
      this.#parts.audit.note({
        kind: 'pairing',
        client: gone,
        summary: `Unpaired ${describeOrigin(gone)}`,
        decidedBy: by,
      })
    }
    this.changed.emit()
    if (wasStored) this.#file.saveOrWarn(this.#stored())
  }

  /** Counts a live connection until the returned function is called. */
  connect(id: string): () => void {
    const count = (step: number): void => {
      const now = (this.#connections.get(id) ?? 0) + step
      if (now > 0) this.#connections.set(id, now)
      else this.#connections.delete(id)
      this.presenceChanged.emit(id)
    }
    count(1)
    let isOpen = true
    return () => {
      if (isOpen) count(-1)
      isOpen = false
    }
  }

  isConnected(id: string): boolean {
    return this.#connections.has(id)
  }

  #descendantsOf(id: string): Client[] {
    return this.list().flatMap((client) =>
      client.parentId === id ? [client, ...this.#descendantsOf(client.id)] : [],
    )
  }

  #stored(): Client[] {
    return this.list().filter(({ id }) => !this.#untilQuit.has(id))
  }
}

function hasMore(one: Client, other: Client): boolean {
  return (one.access === 'full' && other.access !== 'full') || reachesMore(networkOf(one), networkOf(other))
}

function describeOrigin({ origin }: Client): string {
  if (origin.kind === 'remote') return `a remote client (${origin.via})`
  return origin.kind === 'run' ? `an agent run in ${origin.folder}` : describeProgram(origin.program)
}
