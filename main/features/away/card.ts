// The events on the card "While you were away". They stay until the user dismisses the card, also over a restart.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import type { AwayState } from '../../../preload/contract/away.ts'
import { logError } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import { writeWhole } from '../../lib/storage/write-whole.ts'
import { type AwayEvent, awayEventSchema } from '../../model/away.ts'
import { errnoOf } from '../../model/failure.ts'

export const MOST_EVENTS = 50
const storedSchema = z.object({ events: z.array(awayEventSchema), leftOut: z.int() })

export class AwayCard {
  readonly changed = new Signal()
  content: AwayState['away'] = { events: [], leftOut: 0 }
  readonly #file: string
  #isOfLaterRelease = false

  constructor(dataFolder: string) {
    this.#file = join(dataFolder, 'away.json')
    try {
      const stored = JSON.parse(readFileSync(this.#file, 'utf8'))
      this.#isOfLaterRelease = stored.version > 1
      if (!this.#isOfLaterRelease) this.content = storedSchema.parse(stored)
    } catch (error) {
      if (errnoOf(error) !== 'ENOENT') logError('Reading away.json', error)
    }
  }

  add(events: readonly AwayEvent[]): void {
    const all = [...events.toReversed(), ...this.content.events]
    // A night of ordinary ends must not push the one failure off the card.
    const kept = new Set(all.toSorted((a, b) => Number(b.isBad) - Number(a.isBad)).slice(0, MOST_EVENTS))
    const leftOut = this.content.leftOut + all.length - kept.size
    this.#set({ events: all.filter((event) => kept.has(event)), leftOut })
  }

  dismiss(): void {
    this.#set({ events: [], leftOut: 0 })
  }

  #set(content: AwayState['away']): void {
    this.content = content
    this.changed.emit()
    if (this.#isOfLaterRelease) return
    try {
      writeWhole(this.#file, JSON.stringify({ version: 1, ...content }), { mode: 0o600, fsync: false })
    } catch (error) {
      logError('Saving away.json', error)
    }
  }
}
