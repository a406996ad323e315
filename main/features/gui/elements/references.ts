// The references that snapshots have given out. Each is one client's, and stands for one element with one meaning.
import { randomInt } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { digest } from '../../../lib/digest.ts'
import { Failure } from '../../../model/failure.ts'
import type { Target } from '../backend.ts'

import type { Line } from './outline.ts'

const MOST_REFERENCES = 20_000

/** What a reference stood for when the client was shown it. */
export interface Referent {
  handle: string
  words: string
}

interface Entry extends Referent {
  clientId: string
  target: Target
  /** A digest of the value that the client last saw or set. */
  known: string
}

export class References {
  readonly #byMeaning = new LRUCache<string, string>({ max: MOST_REFERENCES })
  readonly #entries = new LRUCache<string, Entry>({ max: MOST_REFERENCES })
  /** A client may still hold references from before a restart, which should not fit the new ones. */
  #next = randomInt(1, 90) * 100

  give(clientId: string, target: Target, { element, words }: Line): string {
    const { handle, value } = element
    const meaning = digest([clientId, target.id, target.executable, handle, words])
    const ref = this.#byMeaning.get(meaning) ?? `e${this.#next++}`
    this.#byMeaning.set(meaning, ref)

    this.#entries.set(ref, { clientId, target, handle, words, known: digest(value) })
    return ref
  }

  find(clientId: string, target: Target, ref: string): Referent {
    const entry = this.#entries.get(ref)
    if (entry?.clientId !== clientId || entry.target.executable !== target.executable)
      throw new Failure('not_found', `There is no ${ref} in this app. Take references from gui_snapshot.`)
    if (entry.target.id !== target.id)
      throw new Failure('not_found', `${ref} is in window ${entry.target.id}, not in window ${target.id}.`)
    return { handle: entry.handle, words: entry.words }
  }

  isKnownValue(ref: string, value: string): boolean {
    return this.#entries.get(ref)?.known === digest(value)
  }

  noteValue(ref: string, value: string): void {
    const entry = this.#entries.get(ref)
    if (entry) entry.known = digest(value)
  }
}
