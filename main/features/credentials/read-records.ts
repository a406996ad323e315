// An install reads hundreds of times. The gate records the first read of each command, and the rest of that
// minute's are counted here and recorded as one event.
import type { Recorder } from '../../core/audit/entry.ts'
import type { ClientRef } from '../../model/client.ts'

export const CREDENTIAL_TOOL = 'credential'
const OPEN_MS = 60_000
const MOST_LISTED = 100

interface OpenRecord {
  client: ClientRef
  summary: string
  count: number
  paths: string[]
  timer: NodeJS.Timeout
}

export class ReadRecords {
  readonly #audit: Recorder
  readonly #open = new Map<string, OpenRecord>()

  constructor(audit: Recorder) {
    this.#audit = audit
  }

  open(key: string, client: ClientRef, summary: string): void {
    if (this.#open.has(key)) return
    const timer = setTimeout(() => this.#close(key), OPEN_MS).unref()
    this.#open.set(key, { client, summary, count: 0, paths: [], timer })
  }

  /** False if the log holds no intent that covers it. */
  join(key: string, url: string): boolean {
    const record = this.#open.get(key)
    if (!record) return false
    if (record.count++ < MOST_LISTED) record.paths.push(url.replace(/\?.*/s, '').slice(0, 300))
    return true
  }

  closeAll(): void {
    for (const key of this.#open.keys()) this.#close(key)
  }

  #close(key: string): void {
    const record = this.#open.get(key)
    this.#open.delete(key)
    clearTimeout(record?.timer)
    if (!record?.count) return
    const { client, summary, count, paths } = record
    this.#audit.note({
      kind: 'system',
      client,
      tool: CREDENTIAL_TOOL,
      summary: `${count} more ${count === 1 ? 'request' : 'requests'} to ${summary}`,
      outcome: 'ok',
      detail: { requests: count, paths },
    })
  }
}
