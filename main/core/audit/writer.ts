// Appends events to audit.db, each chained to the one before, and reopens the file if it is moved or damaged.
//
// It guarantees that a batch of events is stored whole or not at all, and that writing new events never hides
// the loss of old ones. The latest event's id and hash, called the anchor, are also kept outside the database.
// Whenever the writer opens the file, it compares the file with those anchors. If events are missing or
// changed, the first thing that it appends is a `break` event that says so, because the anchors are about to
// move to the new end and would no longer show the difference. A damaged file is set aside and never deleted.
import { basename } from 'node:path'
import { Signal } from '../../lib/signal.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import { makePrivateFolder, type Paths } from '../host/paths.ts'
import { type Anchors, flawAgainst } from './anchors.ts'
import { type Chain, type ChainLink, ORIGIN } from './chain.ts'
import { isDamage, isLocked } from './database.ts'
import { type EventDraft, toDraft } from './event.ts'
import { AuditStore, setAside } from './store.ts'

export interface Finding {
  kind: 'break' | 'lost-key'
  summary: string
}

/** What the keychain held at the start. */
export interface InKeychain {
  anchor: ChainLink | null
  isKeyNew: boolean
}

export class AuditWriter {
  /** Something that the user should know was found on opening the store. */
  readonly found = new Signal<Finding>()
  readonly chain: Chain
  readonly #paths: Pick<Paths, 'data' | 'audit'>
  readonly #anchors: Anchors
  readonly #inKeychain: InKeychain
  #store: AuditStore | null = null
  #head: ChainLink | null = null
  #damage: string | null = null
  #openings = 0

  constructor(paths: Pick<Paths, 'data' | 'audit'>, chain: Chain, anchors: Anchors, inKeychain: InKeychain) {
    this.#paths = paths
    this.chain = chain
    this.#anchors = anchors
    this.#inKeychain = inKeychain
  }

  /** The last event written, once the store has been opened. */
  get head(): ChainLink | null {
    return this.#head
  }

  /** The store, opened or opened again if need be. */
  store(): AuditStore {
    const former = this.#store
    const condition = former?.condition()
    if (former && condition === 'in place') return former
    this.#store = null
    try {
      if (condition === 'moved') former?.abandon()
      else former?.close()
      return this.#open()
    } catch (error) {
      if (!isDamage(error)) throw error
      // The damage may have been the former file's. Opening again tells.
      if (!former) this.#setAsideDamaged(error)
      return this.store()
    }
  }

  /** Stores all of the drafts or none, and gives the id of the last. */
  append(drafts: readonly EventDraft[]): number {
    try {
      return this.#extend(this.store(), drafts)
    } catch (error) {
      if (isLocked(error)) this.#store?.waitForLocks(false)
      else this.close()
      if (!isDamage(error) || this.#damage) throw error
      this.#setAsideDamaged(error)
      return this.#extend(this.store(), drafts)
    }
  }

  /** Changes when the store is opened again, or another program writes to it. Null while it cannot be read. */
  revision(): string | null {
    try {
      return `${this.store().foreignWrites()} ${this.#openings}`
    } catch {
      return null
    }
  }

  /** After a lock was met, `append` fails at once, until this is called. */
  waitForLocks(): void {
    this.#store?.waitForLocks(true)
  }

  /**
   * Sets the store aside, goes on in an empty one, and gives the old one's path. The new store's start is
   * signed, which shows that the user asked for this and that no events were cut off.
   */
  startAfresh(): string {
    const wasKeyed = this.store().events.start().key_id !== null
    if (wasKeyed && this.chain.keyId === null) {
      throw new Failure('unavailable', 'A new log needs the keychain. Unlock it and restart Drawbridge.')
    }
    this.close()
    const aside = setAside(this.#paths.audit)
    const store = new AuditStore(this.#paths.audit)
    try {
      store.moveStart(this.chain.startAt(this.#head ?? ORIGIN))
    } finally {
      store.close()
    }
    return aside
  }

  close(): void {
    this.#store?.close()
    this.#store = null
  }

  #extend(store: AuditStore, drafts: readonly EventDraft[], from: ChainLink = this.#head ?? ORIGIN): number {
    let head = from
    const events = drafts.map((draft) => {
      const event = this.chain.extend(head, draft)
      head = event
      return event
    })
    store.append(events)
    this.#head = { id: head.id, hash: head.hash }
    return head.id
  }

  #setAsideDamaged(error: unknown): void {
    if (this.#damage) throw new Error(`a new audit.db is damaged too: ${messageOf(error)}`)
    const aside = basename(setAside(this.#paths.audit))
    this.#damage = `The store was damaged (${messageOf(error)}), and was set aside as ${aside}.`
  }

  #open(): AuditStore {
    makePrivateFolder(this.#paths.data)
    const anchors = [this.#head, this.#inKeychain.anchor, this.#anchors.readFile()]
    const store = new AuditStore(this.#paths.audit)
    try {
      this.#resume(store, anchors)
    } catch (error) {
      store.close()
      throw error
    }
    this.#damage = null
    this.#store = store
    this.#openings++
    return store
  }

  #resume(store: AuditStore, anchors: readonly (ChainLink | null)[]): void {
    const { chain } = this
    const start = store.events.start()
    const last = store.events.last()
    const flaw = this.#damage ?? flawAgainst(anchors, store.events)?.reason
    // Ids are never used twice, so a gap stays where events have gone.
    const id = Math.max(last?.id ?? start.id, ...anchors.map((link) => link?.id ?? 0))
    // Before the first event, so that a log without an anchor is never the work of a crash.
    if (id === 0) this.#anchors.writeFileNow(ORIGIN)
    // A new key signs whatever start the log has, since it cannot check an earlier key's signature. Once the key
    // has stored an anchor it must not do so again, or anyone could cut off old events and get that signed.
    const { anchor, isKeyNew } = this.#inKeychain
    const isAdopting = chain.keyId !== null && (isKeyNew || !anchor) && !this.#head
    if (!chain.hasSigned(start) && (isAdopting || (start.id === 0 && chain.keyId !== null))) {
      store.moveStart(chain.startAt(start))
    }

    const findings: Finding[] = flaw ? [{ kind: 'break', summary: flaw }] : []
    if (isAdopting && start.key_id !== null && start.key_id !== chain.keyId) {
      const summary = `The key that signed the log up to event ${id} is no longer in the keychain. A new key signs from here on.`
      findings.push({ kind: 'lost-key', summary })
    }
    const drafts = findings.map(({ kind, summary }): EventDraft => {
      return { ...toDraft({ kind: 'system', summary }, []), kind: kind === 'break' ? kind : 'system' }
    })
    const head = { id, hash: (last ?? start).hash }
    if (drafts.length > 0) this.#extend(store, drafts, head)
    else this.#head = head
    for (const finding of findings) this.found.emit(finding)
  }
}
