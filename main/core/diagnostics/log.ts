// The diagnostic log: failures that no caller or page hears of. People attach it to bug reports, so it is
// redacted like the audit log. It never throws, and its size is bounded however much fails.
import { appendFileSync, renameSync, statfsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { plainText } from '../../../preload/visible-text.ts'
import { RateLimiter } from '../../lib/rate-limiter.ts'
import type { Check } from '../../model/health.ts'
import { cleanText } from '../audit/redact.ts'

const FILE = 'diagnostics.log'
export const MOST_FILE_BYTES = 1024 * 1024
export const MOST_PER_MINUTE = 120
const LONGEST_ENTRY = 4000
/** The last of a disk is left to the audit log and the kill switch. */
const LEAST_FREE_BYTES = 16 * 1024 * 1024

export class DiagnosticLog {
  readonly #folder: string
  readonly #secrets: Iterable<string>
  readonly #rate = new RateLimiter(MOST_PER_MINUTE, 60_000)
  #dropped = 0

  constructor(dataFolder: string, secrets: Iterable<string>) {
    this.#folder = dataFolder
    this.#secrets = secrets
  }

  write(text: string): void {
    try {
      const { bavail, bsize } = statfsSync(this.#folder)
      if (bavail * bsize < LEAST_FREE_BYTES || !this.#rate.take()) this.#dropped++
      else this.#append(text)
    } catch {
      this.#dropped++
    }
  }

  #append(text: string): void {
    const path = join(this.#folder, FILE)
    const gap = this.#dropped > 0 ? `(${this.#dropped} earlier entries were not written) ` : ''
    // Later lines are indented, so that a stranger's text in an error cannot pose as an entry.
    const lines = cleanText(text, LONGEST_ENTRY, this.#secrets).split('\n')
    const body = lines.map((line) => plainText(line, LONGEST_ENTRY)).join('\n  ')
    const entry = `${new Date().toISOString()} ${gap}${body}\n`
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0
    if (size + Buffer.byteLength(entry) > MOST_FILE_BYTES) renameSync(path, `${path}.1`)
    appendFileSync(path, entry, { mode: 0o600 })
    this.#dropped = 0
  }
}

export function checkDiagnosticLog(dataFolder: string): Check {
  const detail = `Internal failures are written to ${join(dataFolder, FILE)}.`
  return { id: 'diagnostics', title: 'Diagnostic log', state: 'info', detail }
}
