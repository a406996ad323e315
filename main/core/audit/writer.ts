// Extends the chain in audit.db, and opens the file again whenever it has to. What it finds amiss on
// opening goes into the chain as a `break`, so that anchoring the new head never covers it up.
import { basename } from 'node:path'
import { Signal } from '../../lib/signal.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import { makePrivateFolder, type Paths } from '../host/paths.ts'
import { type Anchors, flawAgainst } from './anchors.ts'
import { type Chain, type Link, ORIGIN } from './chain.ts'
import { isDamage, isLocked } from './database.ts'
import { type Draft, toDraft } from './event.ts'
import { Store, setAside } from './store.ts'

export interface Finding {
  kind: 'break' | 'lost-key'
  summary: string
}

/** What the keychain held at the start. */
export interface InKeychain {
  anchor: Link | null
  isKeyNew: boolean
}

export class Writer {
  /** Something that the user should know was found on opening the store. */
  readonly found = new Signal<Finding>()
  readonly chain: Chain
  readonly #paths: Pick<Paths, 'data' | 'audit'>
  readonly #anchors: Anchors
  readonly #inKeychain: InKeychain
  #store: Store | null = null
  #head: Link | null = null
  #damage: string | null = null
  #openings = 0

  constructor(paths: Pick<Paths, 'data' | 'audit'>, chain: Chain, anchors: Anchors, inKeychain: InKeychain) {
    this.#paths = paths
    this.chain = chain
    this.#anchors = anchors
    this.#inKeychain = inKeychain
  }

  /** The last event written, once the store has been opened. */
  get head(): Link | null {
    return this.#head
  }

  /** The store, opened or opened again if need be. */
  store(): Store {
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
  append(drafts: readonly Draft[]): number {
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

  /** Sets the store aside and goes on in an empty one, whose signed start stands for the user's word. Gives the old one's path. */
  startAfresh(): string {
    const wasKeyed = this.store().events.start().key_id !== null
    if (wasKeyed && this.chain.keyId === null) {
      throw new Failure('unavailable', 'A new log needs the keychain. Unlock it and restart Drawbridge.')
    }
    this.close()
    const aside = setAside(this.#paths.audit)
    const store = new Store(this.#paths.audit)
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

  #extend(store: Store, drafts: readonly Draft[], from: Link = this.#head ?? ORIGIN): number {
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

  #open(): Store {
    makePrivateFolder(this.#paths.data)
    const anchors = [this.#head, this.#inKeychain.anchor, this.#anchors.readFile()]
    const store = new Store(this.#paths.audit)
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

  #resume(store: Store, anchors: readonly (Link | null)[]): void {
    const { chain } = this
    const start = store.events.start()
    const last = store.events.last()
    const flaw = this.#damage ?? flawAgainst(anchors, store.events)?.reason
    // Ids are never used twice, so a gap stays where events have gone.
    const id = Math.max(last?.id ?? start.id, ...anchors.map((link) => link?.id ?? 0))
    // Before the first event, so that a log without an anchor is never the work of a crash.
    if (id === 0) this.#anchors.writeFileNow(ORIGIN)
    // A key adopts the start that it finds only until it has anchored the log.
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
    const drafts = findings.map(({ kind, summary }): Draft => {
      return { ...toDraft({ kind: 'system', summary }, []), kind: kind === 'break' ? kind : 'system' }
    })
    const head = { id, hash: (last ?? start).hash }
    if (drafts.length > 0) this.#extend(store, drafts, head)
    else this.#head = head
    for (const finding of findings) this.found.emit(finding)
  }
}
