// Notes that wait to be stored: for a moment, or for as long as the store is out of order.
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { type Reserve, SPARE_BYTES } from '../../lib/storage/reserve.ts'
import type { Chain } from './chain.ts'
import { refuseLaterVersion } from './database.ts'
import { type EventDraft, toDraft } from './event.ts'

const BACKLOG_VERSION = 1
const MOST_CHARACTERS = 16_000_000
/** What a note counts for beside its detail. */
const OVERHEAD = 1000

export class Backlog {
  readonly #file: string
  readonly #chain: Chain
  readonly #reserve: Reserve
  #drafts: EventDraft[] = []
  #characters = 0
  #dropped = 0
  #isSaved = false

  constructor(file: string, chain: Chain, reserve: Reserve) {
    this.#file = file
    this.#chain = chain
    this.#reserve = reserve
  }

  get isEmpty(): boolean {
    return this.#drafts.length === 0
  }

  /** Gives its place among the notes, counted from 1, or null if there are too many to keep it. */
  add(draft: EventDraft): number | null {
    // A client can cause refusals at will. They must not crowd out the kill switch's event.
    if (this.#characters > (draft.kind === 'refusal' ? MOST_CHARACTERS / 2 : MOST_CHARACTERS)) {
      this.#dropped++
      return null
    }
    this.#drafts.push(draft)
    this.#characters += OVERHEAD + (draft.detail?.length ?? 0)
    return this.#drafts.length
  }

  list(): readonly EventDraft[] {
    return this.#dropped === 0 ? this.#drafts : [...this.#drafts, lossOf(this.#dropped)]
  }

  clear(): void {
    this.#drafts = []
    this.#characters = 0
    this.#dropped = 0
    if (this.#isSaved) rmSync(this.#file, { force: true })
    this.#isSaved = false
  }

  /**
   * Keeps the notes for the next start.
   * @param headId The last event in the store, which the notes will follow.
   * @param leave How many spare files of the reserve it must leave.
   */
  save(headId: number, leave = 0): void {
    const textOf = (drafts: readonly EventDraft[]): string => {
      const mac = this.#chain.sign('backlog', JSON.stringify(drafts))
      return JSON.stringify({ version: BACKLOG_VERSION, mac, drafts })
    }
    const write = (text: string, leaving: number): void =>
      this.#reserve.write(this.#file, text, { mode: 0o600, leave: leaving })
    const whole = textOf(this.list())
    try {
      // A flood of refusals must not use up the reserve.
      write(whole, whole.length > SPARE_BYTES ? Number.POSITIVE_INFINITY : leave)
    } catch {
      write(textOf(withoutRefusals(this.list(), headId)), leave)
    }
    this.#isSaved = true
  }

  /** Takes back what `save` kept. Notes that another program wrote there must not get our signature. */
  load(): void {
    if (!existsSync(this.#file)) return
    const { version, mac, drafts } = JSON.parse(readFileSync(this.#file, 'utf8'))
    refuseLaterVersion('audit.backlog', version, BACKLOG_VERSION)
    if (mac !== this.#chain.sign('backlog', JSON.stringify(drafts))) {
      throw new Error('it is not signed with the key in the keychain')
    }
    for (const draft of drafts) this.add(draft)
    this.#isSaved = true
  }
}

function lossOf(count: number): EventDraft {
  const summary = `${count} events were lost: too many came while the log could not be written.`
  return toDraft({ kind: 'system', summary, outcome: 'error' }, [])
}

/** A result whose call is among the notes names the id that the call will get, which leaving notes out changes. */
function withoutRefusals(drafts: readonly EventDraft[], headId: number): EventDraft[] {
  const kept = [...drafts.entries()].filter(([, { kind }]) => kind !== 'refusal')
  const newIds = new Map(kept.map(([before], after) => [headId + before + 1, headId + after + 1]))
  const renumbered = kept.map(([, draft]) => ({
    ...draft,
    call_id: newIds.get(draft.call_id ?? 0) ?? draft.call_id,
  }))
  return kept.length < drafts.length ? [...renumbered, lossOf(drafts.length - kept.length)] : renumbered
}
