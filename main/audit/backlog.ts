// Notes that wait to be stored: for a moment, or for as long as the store is out of order.
import { existsSync, readFileSync, rmSync } from 'node:fs'
import writeFileAtomic from 'write-file-atomic'
import type { Chain } from './chain.ts'
import { refuseLaterVersion } from './database.ts'
import { type Draft, toDraft } from './event.ts'

const BACKLOG_VERSION = 1
const MOST_CHARACTERS = 16_000_000
/** What a note counts for beside its detail. */
const OVERHEAD = 1000

export class Backlog {
  readonly #file: string
  readonly #chain: Chain
  #drafts: Draft[] = []
  #characters = 0
  #dropped = 0
  #isSaved = false

  constructor(file: string, chain: Chain) {
    this.#file = file
    this.#chain = chain
  }

  get isEmpty(): boolean {
    return this.#drafts.length === 0
  }

  add(draft: Draft): void {
    // A client can cause refusals at will. They must not crowd out the kill switch's event.
    if (this.#characters > (draft.kind === 'refusal' ? MOST_CHARACTERS / 2 : MOST_CHARACTERS)) {
      this.#dropped++
      return
    }
    this.#drafts.push(draft)
    this.#characters += OVERHEAD + (draft.detail?.length ?? 0)
  }

  list(): readonly Draft[] {
    if (this.#dropped === 0) return this.#drafts
    const summary = `${this.#dropped} events were lost: too many came while the log could not be written.`
    return [...this.#drafts, toDraft({ kind: 'system', summary, outcome: 'error' }, [])]
  }

  clear(): void {
    this.#drafts = []
    this.#characters = 0
    this.#dropped = 0
    if (this.#isSaved) rmSync(this.#file, { force: true })
    this.#isSaved = false
  }

  /** Keeps the notes for the next start. */
  save(): void {
    const drafts = this.list()
    const mac = this.#chain.sign('backlog', JSON.stringify(drafts))
    writeFileAtomic.sync(this.#file, JSON.stringify({ version: BACKLOG_VERSION, mac, drafts }), {
      mode: 0o600,
    })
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
