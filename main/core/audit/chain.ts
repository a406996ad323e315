// The chain. An event's hash covers the hash before it, and its MAC signs that hash. Keeping the two apart
// lets a signed event vouch for earlier ones that were written without the key, or under a lost one.
import { createHmac, createSecretKey, hash, type KeyObject } from 'node:crypto'
import { type EventDraft, HASHED_COLUMNS, type StoredEvent } from './event.ts'

/** A place in the chain. */
export type ChainLink = { id: number; hash: string }

export type Signature = Pick<StoredEvent, 'key_id' | 'mac'>

/** The link before the first event that the file holds. Pruning moves it. */
export type Start = ChainLink & Signature

export const ORIGIN: ChainLink = { id: 0, hash: '' }

export const KEY_NAME = 'audit-chain'

export class Chain {
  readonly keyId: string | null
  readonly #key: KeyObject | null

  constructor(key: Uint8Array | null) {
    this.#key = key && createSecretKey(key)
    this.keyId = this.sign('key', '')?.slice(0, 8) ?? null
  }

  /** `purpose` keeps a signature from being moved to where it would mean something else. */
  sign(purpose: 'key' | 'event' | 'start' | 'backlog', text: string): string | null {
    return this.#key && createHmac('sha256', this.#key).update(`${purpose}:${text}`).digest('base64url')
  }

  extend(previous: ChainLink, draft: EventDraft): StoredEvent {
    const event: StoredEvent = { ...draft, id: previous.id + 1, key_id: this.keyId, hash: '', mac: null }
    event.hash = hashOf(previous, event)
    event.mac = this.sign('event', event.hash)
    return event
  }

  startAt({ id, hash }: ChainLink): Start {
    return { id, hash, key_id: this.keyId, mac: this.sign('start', `${id}:${hash}`) }
  }

  hasSigned(start: Start): boolean {
    return start.mac !== null && start.mac === this.startAt(start).mac
  }

  /** What is wrong with `event` as the one after `previous`, if anything. */
  flawIn(previous: ChainLink, event: StoredEvent): string | null {
    if (event.id <= previous.id) return 'It was inserted before the start of the log.'
    if (event.id !== previous.id + 1) {
      const found = event.kind === 'break' ? ` ${event.summary}` : ''
      return `${missing(previous.id + 1, event.id - 1)}${found}`
    }
    if (event.hash !== hashOf(previous, event)) return 'It was changed, or moved from another place.'
    // The signature of a lost key cannot be checked.
    const isCheckable = event.key_id === null || event.key_id === this.keyId
    if (isCheckable && event.mac !== (event.key_id && this.sign('event', event.hash))) {
      return 'Its signature is wrong: it, or an event before it, was rewritten.'
    }
    return event.kind === 'break' ? event.summary : null
  }
}

export function missing(first: number, last: number): string {
  return first === last ? `Event ${first} is missing.` : `Events ${first} to ${last} are missing.`
}

function hashOf(previous: ChainLink, event: StoredEvent): string {
  return hash(
    'sha256',
    previous.hash + JSON.stringify(HASHED_COLUMNS.map((name) => event[name])),
    'base64url',
  )
}
