import { cleanText } from '../../core/audit/redact.ts'
import { Signal } from '../../lib/signal.ts'
import type { Entry } from '../../model/run.ts'
import { STOPPED } from './tool-progress.ts'

export const MOST_ENTRIES = 500
const LONGEST_TEXT = 20_000
const LONGEST_OUTPUT = 4000
const LONGEST_TITLE = 16_000

type EntryDraft = Pick<Entry, 'kind'> &
  Partial<Pick<Entry, 'text' | 'from' | 'title' | 'command' | 'status' | 'ending'>>

export class Transcript {
  readonly changed = new Signal()
  revision: number
  readonly #entries: Map<string, Entry>
  readonly #secrets: ReadonlySet<string>
  readonly #cleaned = new WeakMap<Entry, Entry>()

  constructor(secrets: ReadonlySet<string>, earlier: readonly Entry[] = []) {
    this.#secrets = secrets
    this.#entries = new Map(earlier.map((entry) => [entry.key, entry]))
    this.revision = Math.max(0, ...earlier.map(({ revision }) => revision))
    // Drawbridge may have crashed while they ran.
    this.stopTools()
  }

  has(key: string): boolean {
    return this.#entries.has(key)
  }

  /** Adds an entry, or changes the given fields of the one with that key. */
  put(key: string, draft: EntryDraft): void {
    const before = this.#entries.get(key)
    const { kind, text = before?.text ?? '', title = before?.title, status = before?.status } = draft
    const command = draft.command ?? before?.command
    const ending = draft.status ? draft.ending : before?.ending
    const isSame = before?.text === text && before.title === title && before.command === command
    if (isSame && before.status === status && before.ending === ending) return
    const revision = ++this.revision
    this.#entries.set(key, {
      key,
      kind,
      text,
      from: draft.from ?? before?.from,
      title: this.#bounded(title),
      command: this.#bounded(command),
      status,
      ending,
      at: before?.at ?? Date.now(),
      order: before?.order ?? revision,
      revision,
      ...(text.length > 4 * LONGEST_TEXT && { text: cleanText(text, LONGEST_TEXT, this.#secrets) }),
    })
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size <= MOST_ENTRIES) break
      this.#entries.delete(oldest)
    }
    this.changed.emit()
  }

  /** Adds to the text of an entry that exists. */
  append(key: string, text: string): void {
    const entry = this.#entries.get(key)
    if (entry) this.put(key, { kind: entry.kind, text: entry.text + text })
  }

  /** An agent reports no end for a tool that is killed with it, or with its turn. */
  stopTools(): void {
    for (const { key, kind, status } of [...this.#entries.values()])
      if (kind === 'tool' && status === 'pending') this.put(key, { kind, ...STOPPED })
  }

  /** Puts a message that has waited where the agent gets it. */
  moveToEnd(key: string): void {
    const entry = this.#entries.get(key)
    if (!entry) return
    this.#entries.delete(key)
    this.put(key, entry)
  }

  /** Adds to the last entry if it is of this kind. A message that waits does not count. */
  stream(kind: 'text' | 'thought', text: string): void {
    const last = [...this.#entries.values()].findLast(
      (entry) => entry.kind !== 'message' || entry.status !== 'pending',
    )
    if (last?.kind === kind) this.append(last.key, text)
    else this.add({ kind, text })
  }

  add(draft: EntryDraft): void {
    this.put(`entry_${this.revision + 1}`, draft)
  }

  /** Redacts here and not on the way in, because a secret can arrive in pieces. */
  since(revision: number): Entry[] {
    return [...this.#entries.values()]
      .filter((entry) => entry.revision > revision)
      .map((entry) => this.#clean(entry))
  }

  /** Redacts for good, before a secret is forgotten. */
  seal(): void {
    for (const entry of this.since(0)) this.#entries.set(entry.key, entry)
  }

  #bounded(text: string | undefined): string | undefined {
    return text && text.length > 2 * LONGEST_TITLE ? cleanText(text, LONGEST_TITLE, this.#secrets) : text
  }

  #clean(entry: Entry): Entry {
    const cleaned = this.#cleaned.get(entry) ?? {
      ...entry,
      text: cleanText(entry.text, entry.kind === 'tool' ? LONGEST_OUTPUT : LONGEST_TEXT, this.#secrets),
      title: entry.title && cleanText(entry.title, LONGEST_TITLE, this.#secrets),
      command: entry.command && cleanText(entry.command, LONGEST_TITLE, this.#secrets),
    }
    this.#cleaned.set(entry, cleaned).set(cleaned, cleaned)
    return cleaned
  }
}
