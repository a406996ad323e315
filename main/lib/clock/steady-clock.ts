// The time by which stored things are deleted. The system clock can be wrong by years for a minute, and a
// deletion cannot be taken back. This clock counts the time that the app has run, and follows a jump of
// the system clock only once that has lasted. A restart and a sleep look like jumps, and are treated alike.
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { writeWhole } from '../storage/write-whole.ts'

/** How long the app must run with a jump before it is believed. */
export const BELIEVED_AFTER_MS = 8 * 3_600_000
/** A smaller difference is an ordinary correction, or a quick restart. */
const TOLERANCE_MS = 60_000
const LOOK_EVERY_MS = 600_000
const VERSION = 1

const storedSchema = z.object({
  version: z.int(),
  time: z.number(),
  /** `byMs` is the part of the jump that has held throughout `lastedMs`. */
  jump: z.object({ byMs: z.number(), lastedMs: z.number() }).nullable(),
})
type Stored = z.infer<typeof storedSchema>

export interface Clock {
  /** It is at least this late. Measure against this the age of what is to be deleted. */
  earliest(): number
  /** It is at most this late. Date with this what is deleted by age, or a clock set back would make it old. */
  latest(): number
}

export class SteadyClock implements Clock {
  readonly #file: string
  readonly #isWritable: boolean
  readonly #timer = setInterval(() => this.#save(), LOOK_EVERY_MS).unref()
  #time: number
  #jump: Stored['jump']
  #lookedAt = performance.now()

  /** Make it before the audit log is opened: without a file of its own, it starts from the log's last write. */
  constructor({ data, audit }: { data: string; audit: string }) {
    this.#file = join(data, 'clock.json')
    const found = readJson(this.#file)
    this.#isWritable = !(Number(found?.version) > VERSION)
    const stored = this.#isWritable ? storedSchema.safeParse(found).data : undefined
    this.#time = stored?.time ?? statSync(audit, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()
    this.#jump = stored?.jump ?? null
    // At once, because this start is about to give the log the system clock's time.
    this.#save()
  }

  earliest(): number {
    return Math.min(this.#look(), Date.now())
  }

  latest(): number {
    return Math.max(this.#look(), Date.now())
  }

  close(): void {
    clearInterval(this.#timer)
    this.#save()
  }

  #look(): number {
    const elapsed = performance.now() - this.#lookedAt
    this.#lookedAt += elapsed
    this.#time += elapsed
    const difference = Date.now() - this.#time
    const jump = this.#jump
    if (Math.abs(difference) <= TOLERANCE_MS) {
      this.#time += difference
      this.#jump = null
    } else if (!jump || Math.sign(jump.byMs) !== Math.sign(difference)) {
      this.#jump = { byMs: difference, lastedMs: 0 }
    } else {
      if (Math.abs(difference) < Math.abs(jump.byMs)) jump.byMs = difference
      jump.lastedMs += elapsed
      if (jump.lastedMs >= BELIEVED_AFTER_MS) {
        this.#time += jump.byMs
        this.#jump = null
      }
    }
    return Math.round(this.#time)
  }

  #save(): void {
    const stored: Stored = { version: VERSION, time: this.#look(), jump: this.#jump }
    try {
      if (this.#isWritable) writeWhole(this.#file, JSON.stringify(stored), { mode: 0o600, fsync: false })
    } catch {
      // An older time only makes things stay longer.
    }
  }
}

function readJson(file: string): { version?: unknown } | null {
  try {
    return JSON.parse(readFileSync(file, 'utf8'))
  } catch {
    return null
  }
}
