// Checks the whole log against its chain, its key and its anchors. It reads only.

import { existsSync } from 'node:fs'
import type { Verdict } from '../../../preload/contract/audit.ts'
import { doNothing } from '../../lib/diagnostics.ts'
import { messageOf } from '../../model/failure.ts'
import { type Anchored, type Flaw, flawAgainst } from './anchors.ts'
import { Chain, type ChainLink, missing } from './chain.ts'
import { Events, isDamage } from './database.ts'

/** The anchors must have been read before the store is, since a running app moves them on. */
export interface Evidence {
  path: string
  key: Uint8Array | null
  /** Why the keychain could not be asked, if so. */
  keychainFault: string | null
  anchored: Anchored
}

/** Events in a row that the key does not sign. */
interface UnsignedRange {
  first: number
  last: number
  keyId: string | null
}

const MOST_STRETCHES_NAMED = 5

function altered({ id, reason }: Flaw, events: number): Verdict {
  return {
    state: 'altered',
    events,
    badEvent: id,
    summary: `The log was altered at event ${id}. ${reason}`,
    notes: [],
  }
}

export function verify(evidence: Evidence, onProgress: (share: number) => void = doNothing): Verdict {
  if (!existsSync(evidence.path)) {
    const lastId = Math.max(evidence.anchored.file?.id ?? 0, evidence.anchored.keychain?.id ?? 0)
    if (lastId > 0) return altered({ id: 1, reason: `audit.db is gone. ${missing(1, lastId)}` }, 0)
    return { state: 'intact', events: 0, summary: 'The log is empty.', notes: [] }
  }
  const reached = { id: 0 }
  try {
    using events = Events.openToRead(evidence.path)
    // One snapshot, so that pruning by a running app does not read as a gap.
    events.database.exec('BEGIN')
    return walk(events, evidence, (id, share) => {
      reached.id = id
      if (id % 1000 === 0) onProgress(share)
    })
  } catch (error) {
    if (!isDamage(error)) throw error
    return altered(
      { id: reached.id + 1, reason: `The file is damaged or was replaced: ${messageOf(error)}.` },
      0,
    )
  }
}

function walk(events: Events, evidence: Evidence, onEvent: (id: number, share: number) => void): Verdict {
  const { anchored } = evidence
  const chain = new Chain(evidence.key)
  const start = events.start()
  const total = (events.last()?.id ?? start.id) - start.id
  const mustBeSigned = chain.keyId !== null && (anchored.keychain !== null || start.key_id === chain.keyId)
  if (start.id !== 0 && mustBeSigned && !chain.hasSigned(start)) {
    return altered({ id: 1, reason: `The events up to ${start.id} were removed without the key.` }, 0)
  }

  const stretches: UnsignedRange[] = []
  let previous: ChainLink = start
  for (const event of events.all()) {
    const reason = chain.flawIn(previous, event)
    if (reason) return altered({ id: Math.min(event.id, previous.id + 1), reason }, previous.id - start.id)
    if (event.key_id === null || event.key_id !== chain.keyId) {
      const stretch = stretches.at(-1)
      if (stretch?.last === previous.id && stretch.keyId === event.key_id) stretch.last = event.id
      else stretches.push({ first: event.id, last: event.id, keyId: event.key_id })
    }
    previous = event
    onEvent(event.id, (event.id - start.id) / total)
  }
  const flaw = flawAgainst([anchored.keychain, anchored.file], events)
  if (flaw) return altered(flaw, total)

  const notes = stretches.slice(-MOST_STRETCHES_NAMED).map((stretch) => describe(stretch, evidence))
  if (stretches.length > notes.length)
    notes.push(`The same holds for ${stretches.length - notes.length} earlier stretches.`)
  if (start.id > 0) notes.push(`The events up to ${start.id} were pruned or set aside.`)
  return { ...conclude(stretches, previous.id, total, evidence), events: total, notes }
}

function describe({ first, last, keyId }: UnsignedRange, { keychainFault }: Evidence): string {
  const which = first === last ? `Event ${first} is` : `Events ${first} to ${last} are`
  if (keyId === null) return `${which} unkeyed: written without a keychain, or by another program.`
  return keychainFault
    ? `${which} signed with a key that is out of reach.`
    : `${which} signed with a lost key, which is no longer in the keychain.`
}

function conclude(
  stretches: readonly UnsignedRange[],
  lastId: number,
  total: number,
  { keychainFault }: Evidence,
): Pick<Verdict, 'state' | 'summary'> {
  const count = `${total.toLocaleString('en')} ${total === 1 ? 'event' : 'events'}`
  if (stretches.length === 0) return { state: 'intact', summary: `The log is intact: ${count}, all signed.` }
  // A signed event vouches for all before it. What follows the last one has only the chain's own word.
  let vouchedId = lastId
  for (const { first, last, keyId } of stretches.toReversed()) {
    if (last !== vouchedId) break
    vouchedId = first - 1
    if (keyId === null) continue
    const cause = keychainFault ? `the keychain is unavailable (${keychainFault})` : 'their key is lost'
    return {
      state: 'unverifiable',
      summary: `The chain of ${count} holds, but the signatures cannot be checked: ${cause}.`,
    }
  }
  if (stretches.every(({ keyId }) => keyId !== null)) {
    return {
      state: 'lost-key',
      summary: `The chain of ${count} holds, but the key of the older ones is lost.`,
    }
  }
  const extent = stretches.length === 1 && lastId - vouchedId === total ? 'it is' : 'part of it is'
  return {
    state: 'unkeyed',
    summary: `The chain of ${count} holds, but ${extent} unkeyed, which any program that can write the file could forge.`,
  }
}
