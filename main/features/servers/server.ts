// One declared server through its life: checked, asked about, started, and restarted with backoff.

import { setTimeout } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { ServerState } from '../../../preload/contract/servers.ts'
import type { Needs } from '../../core/needs.ts'
import { Backoff } from '../../lib/backoff.ts'
import { doNothing, expected } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure, messageOf, toFailure } from '../../model/failure.ts'
import type { ChildTool } from './child-tool.ts'
import { type Catalog, hasContent, NO_CATALOG } from './content/catalog.ts'
import { Subscriptions } from './content/subscriptions.ts'
import type { Declared } from './declarations/declaration.ts'
import type { Sources } from './declarations/sources.ts'
import type { Inspection, Inspector } from './receipts/inspection.ts'
import { type Receipts, titleOf } from './receipts/receipts.ts'
import type { Records } from './receipts/records.ts'
import type { ToolPins } from './receipts/tool-pins.ts'
import type { Connection } from './running/connection.ts'
import { IdleTimer } from './running/idle-timer.ts'
import { ServerLog } from './running/log.ts'
import type { Fields, Method, SignInOrder } from './running/messages.ts'
import { type CallContext, SILENCE_MS } from './running/open-request.ts'
import type { Secrets } from './running/secrets.ts'
import { runSession, type SessionCore } from './running/session.ts'

export const BACKOFF_MS = [500, 1000, 2000, 5000, 15_000, 60_000]
/** A server that ran this long starts its backoff afresh. */
const STABLE_MS = 60_000
const SETTLE_MS = 200
const IDLE_AFTER_MS = 30 * 60_000
/** Not every server announces a change of its resources, so a list of this age is read again when a client asks. */
const CATALOG_AGES_MS = 30_000
/** In these states a server keeps what it offers, because it is expected back. */
const PAUSES: readonly ServerState['kind'][] = ['starting', 'restarting', 'disabled', 'idle', 'needs-sign-in']

export interface ServerParts extends SessionCore, Needs<'keychain'> {
  sources: Sources
  inspector: Inspector
  records: Records
  receipts: Receipts
  toolPins: ToolPins
  secrets: Secrets
}

/** How one attempt to run it ended. `parked` waits for the user. */
type End =
  | { kind: 'parked' }
  | { kind: 'outdated' }
  | { kind: 'broken'; cause: string }
  | { kind: 'exited'; cause: string; wasStable: boolean }

export class Server {
  readonly changed = new Signal()
  readonly log: ServerLog
  entry: Declared
  state: ServerState = { kind: 'stopped' }
  /** The latest, whether or not it was admitted. */
  inspection: Inspection | null = null
  /** What clients may call. Its pinned tools stand in while it starts, and a call then waits. */
  offered: readonly ChildTool[] = []
  held: readonly ChildTool[] = []
  catalog: Catalog = NO_CATALOG
  readonly subscriptions = new Subscriptions((method, uri) => this.#follow(method, uri))
  revision = 0
  readonly #parts: ServerParts
  #life = new AbortController()
  #review = new AbortController()
  #ended: Promise<void> = Promise.resolve()
  #connection: Connection | null = null
  readonly #idle = new IdleTimer()
  #listed: ChildTool[] = []
  #catalogAt = 0
  #signInOrder: SignInOrder | null = null

  constructor(entry: Declared, parts: ServerParts) {
    this.entry = entry
    this.#parts = parts
    this.log = new ServerLog(parts.keychain.secrets, () => this.#announce())
  }

  /** Ends what runs now, then goes through the receipt check like any other start. */
  start(): void {
    if (this.#parts.killSwitch.state) void this.stop({ kind: 'disabled' })
    else if (this.#parts.records.of(this.entry).isStopped) void this.stop({ kind: 'stopped' })
    else {
      const before = this.stop({ kind: 'starting' })
      const { signal } = this.#life
      this.#ended = before.then(() => this.#live(signal))
    }
  }

  /** No call reaches it from now on. Resolves when its processes are gone. */
  stop(state: ServerState): Promise<void> {
    this.#life.abort()
    this.#life = new AbortController()
    this.#enter(state)
    return this.#ended
  }

  /**
   * An idle server starts for it, through the receipt check like any other start.
   * @param isPlanned Whether the server and its tool are still what the request was decided for.
   */
  async request(
    method: Method,
    params: Fields,
    isPlanned: () => boolean,
    context: CallContext,
  ): Promise<Fields> {
    const release = this.#idle.use()
    try {
      if (this.state.kind === 'idle') this.start()
      const connection = this.#connection ?? (await this.#awaitConnection(context))
      const { name } = this.entry
      if (!isPlanned())
        throw new Failure(
          'conflict',
          `The server ${name} has changed since this call was made. List the tools again.`,
        )
      return await connection.request(method, params, context).catch((error: unknown) => {
        const { code, message } = toFailure(error)
        throw new Failure(code, `${name}: ${this.log.redact(message)}`)
      })
    } finally {
      release()
    }
  }

  /** Asks about its held tools again. A restart would not do, since the server may then list other tools. */
  reviewAgain(): void {
    if (this.#connection) this.#take(this.#listed, this.#connection)
  }

  refreshCatalog(): void {
    if (!this.catalog.hasResources || Date.now() - this.#catalogAt < CATALOG_AGES_MS) return
    this.#catalogAt = Date.now()
    this.#connection?.relistCatalog()
  }

  /** Opens the browser, and starts the server once the user has signed in. A second click replaces the first. */
  signIn(): void {
    const { state } = this
    const order = this.#signInOrder
    if (state.kind !== 'needs-sign-in' || !order) return
    const waiting = { ...state, problem: undefined, isInBrowser: true }
    void this.stop(waiting)
    const { signal } = this.#life
    this.#parts.signIns.signIn(this.entry, order, signal).then(
      () => signal.aborted || this.start(),
      (error) =>
        signal.aborted ||
        this.#enter({ ...waiting, problem: this.log.redact(messageOf(error)), isInBrowser: false }),
    )
  }

  async #awaitConnection(context: CallContext): Promise<Connection> {
    const isComing = (): boolean =>
      !this.#connection && ['starting', 'running', 'restarting'].includes(this.state.kind)
    while (isComing() && Date.now() < context.deadline && !context.signal.aborted)
      await this.#nextChange(context)
    if (this.#connection) return this.#connection
    const advice =
      this.state.kind === 'needs-sign-in'
        ? 'needs the user to sign in, on the Servers page of Drawbridge.'
        : 'is not running. The user can see why in Drawbridge.'
    throw new Failure('unavailable', `The server ${this.entry.name} ${advice}`)
  }

  /** A server that is not running has no subscription to end. */
  async #follow(method: Method, uri: string): Promise<unknown> {
    if (method === 'resources/unsubscribe' && !this.#connection) return undefined
    const { signal } = new AbortController()
    const context = { client: null, signal, deadline: Date.now() + SILENCE_MS, progress: doNothing }
    return this.request(method, { uri }, () => true, context)
  }

  async #live(signal: AbortSignal): Promise<void> {
    const backoff = new Backoff(BACKOFF_MS)
    while (!signal.aborted) {
      const end = await this.#liveOnce(signal).catch(toEnd)
      if (signal.aborted || end.kind === 'parked') return
      if (end.kind === 'exited' && end.wasStable) backoff.reset()
      const delay = end.kind === 'outdated' ? SETTLE_MS : backoff.nextOrGiveUp()
      if (end.kind === 'outdated') this.#parts.sources.refresh(this.entry.workspace)
      // It is looked at again too: in a checkout, its executable may come a moment after its declaration.
      else if (end.kind === 'broken') this.#enter(end)
      else this.#fail(end.cause, delay)
      if (delay === undefined) return
      await setTimeout(delay, undefined, { signal }).catch(expected('The wait was cut short'))
    }
  }

  async #liveOnce(signal: AbortSignal): Promise<End> {
    const inspection = await this.#admit(signal)
    if (!inspection) return { kind: 'parked' }
    const delivery = await this.#parts.secrets.deliver(this.entry, inspection.launch)
    if (!delivery) {
      if (!signal.aborted) this.#enter({ kind: 'needs-secret' })
      return { kind: 'parked' }
    }
    const startedAt = Date.now()
    const ended = await runSession(this.#parts, {
      inspection,
      delivery,
      log: this.log,
      signal,
      onTools: (tools, connection) => this.#take(tools, connection),
      onCatalog: (catalog) => this.#takeCatalog(catalog),
      onUpdated: (uri) => this.subscriptions.announce(uri),
    })
    if (ended === null) return { kind: 'outdated' }
    const { cause, signIn } = ended
    if (signIn) {
      if (!signal.aborted) this.#waitForSignIn(signIn)
      return { kind: 'parked' }
    }
    return {
      kind: 'exited',
      cause,
      wasStable: this.state.kind === 'running' && Date.now() - startedAt > STABLE_MS,
    }
  }

  /** Every start passes here. Null if it may not start. */
  async #admit(signal: AbortSignal): Promise<Inspection | null> {
    const { sources, inspector, receipts, records } = this.#parts
    const inspection = await inspector.inspect(this.entry, signal)
    signal.throwIfAborted()
    // The earlier lists may name things in folders that the new server's clients do not have.
    if (!isDeepStrictEqual(inspection.reach.needs, this.inspection?.reach.needs)) this.catalog = NO_CATALOG
    this.inspection = inspection
    const verdict = receipts.check(inspection)
    if (verdict === 'trusted') {
      const { tools, prefix } = records.of(this.entry)
      if (this.offered.length === 0 && prefix !== null) this.offered = tools
      this.#enter({ kind: 'starting' })
      return inspection
    }
    if (verdict === 'denied') {
      this.#enter({ kind: 'denied' })
      return null
    }
    this.#enter({ kind: 'asking' })
    const { byUser, by } = await receipts.ask(inspection, signal, () => {
      sources.refresh(this.entry.workspace)
      if (!signal.aborted) this.start()
    })
    if (byUser) return this.#admit(signal)
    this.#enter({ kind: 'failed', cause: `Its request ended unanswered: ${by}.` })
    return null
  }

  #take(listed: ChildTool[], connection: Connection, mayAsk = true): void {
    const { toolPins } = this.#parts
    this.#review.abort()
    this.#review = new AbortController()
    const { signal } = this.#review
    try {
      this.held = toolPins.findHeld(this.entry, listed)
    } catch (error) {
      connection.end(messageOf(error))
      return
    }
    this.#listed = listed
    this.offered = listed.filter((tool) => !this.held.includes(tool))
    if (this.#connection !== connection) this.#connect(connection)
    this.state = { kind: 'running' }
    this.#announce()
    if (this.held.length === 0 || !mayAsk) return
    toolPins
      .review(this.entry, this.held, signal)
      .then(() => signal.aborted || this.#take(listed, connection, false), doNothing)
  }

  #connect(connection: Connection): void {
    this.#connection = connection
    // Its processes take a moment longer to go, and a call meanwhile waits for the next start.
    void connection.ended.then(() => {
      if (this.#connection === connection) this.#connection = null
    })
    this.#idle.watch(
      this.entry.declaration.idleTimeoutMs ?? IDLE_AFTER_MS,
      // A review of held tools would end unanswered with the server.
      () => !this.subscriptions.isEmpty || this.held.length > 0,
      () => void this.stop({ kind: 'idle' }),
    )
    void this.subscriptions.repeat()
  }

  #takeCatalog(catalog: Catalog): void {
    if (hasContent(catalog)) this.#parts.toolPins.name(this.entry)
    this.catalog = catalog
    this.#catalogAt = Date.now()
    this.#announce()
  }

  #waitForSignIn(order: SignInOrder): void {
    const { notices, paths } = this.#parts
    const { page, scope, hasLapsed } = order.need
    this.#signInOrder = order
    // The user has signed out, or the address is another, so the earlier account's lists must not stay on offer.
    if (!hasLapsed) this.catalog = NO_CATALOG
    this.#enter({ kind: 'needs-sign-in', page, scope, hasLapsed, isInBrowser: false })
    if (!hasLapsed) return
    const title = `Your sign-in to the server ${titleOf(this.entry, paths.home)} has lapsed`
    notices.show({
      id: `${this.entry.id} sign-in`,
      tone: 'warning',
      title,
      lines: ['Renew it on the Servers page.'],
    })
  }

  #fail(cause: string, delay: number | undefined): void {
    const { audit, notices, paths } = this.#parts
    const title = `The server ${titleOf(this.entry, paths.home)}`
    audit.note({ kind: 'system', summary: `${title} ended`, outcome: 'error', detail: { cause } })
    this.log.add(`Drawbridge: ${cause}\n`)
    if (delay === undefined) {
      const lines = [cause, 'Its output is on the Servers page.']
      notices.show({ id: this.entry.id, tone: 'warning', title: `${title} keeps failing`, lines })
    }
    this.#enter(
      delay === undefined ? { kind: 'failed', cause } : { kind: 'restarting', cause, at: Date.now() + delay },
    )
  }

  /** Any state but running. */
  #enter(state: ServerState): void {
    this.#review.abort()
    this.#connection = null
    this.held = []
    this.#idle.cancel()
    if (this.state.kind === 'needs-sign-in') this.#parts.notices.dismiss(`${this.entry.id} sign-in`)
    if (!PAUSES.includes(state.kind)) {
      this.offered = []
      this.catalog = NO_CATALOG
    }
    this.state = state
    this.#announce()
  }

  #announce(): void {
    this.revision++
    this.changed.emit()
  }

  #nextChange({ signal, deadline }: CallContext): Promise<unknown> {
    const changed = new AbortController()
    const off = this.changed.on(() => changed.abort())
    return setTimeout(deadline - Date.now(), undefined, { signal: AbortSignal.any([signal, changed.signal]) })
      .catch(expected('The wait was cut short'))
      .finally(off)
  }
}

function toEnd(error: unknown): End {
  const { code, message: cause } = toFailure(error)
  return code === 'invalid_input' || code === 'too_large'
    ? { kind: 'broken', cause }
    : { kind: 'exited', cause, wasStable: false }
}
