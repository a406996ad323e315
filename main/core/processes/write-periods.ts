// When each owner could write where. The system does not record who changed a file, but no program can set a
// file's time of change, so that time shows whether an owner could have. It is shown, and decides nothing.
import { readFileSync } from 'node:fs'
import { z } from 'zod'
import { logged } from '../../lib/diagnostics.ts'
import { writeWhole } from '../../lib/storage/write-whole.ts'
import { isInside } from '../host/paths.ts'

const VERSION = 1
const MOST_PLACES = 1000
const MOST_PERIODS = 500
const SAVE_AFTER_MS = 5000
/** The kernel stamps files by a clock that lags by up to one tick. */
const TICK_MS = 10

const placeSchema = z.object({
  owner: z.string(),
  path: z.string(),
  /** The oldest first. The last one has no end while the owner can still write. */
  periods: z.array(z.tuple([z.number(), z.number().nullable()])),
})
const storedSchema = z.object({ version: z.int(), places: z.array(placeSchema).catch([]) })
type Place = z.infer<typeof placeSchema> & { writers: number }

export class WritePeriods {
  readonly #file: string
  /** By owner and path, the least recently used first. */
  readonly #places = new Map<string, Place>()
  readonly #isWritable: boolean
  #saving: NodeJS.Timeout | undefined

  constructor(file: string) {
    const { version, places } = read(file)
    this.#file = file
    this.#isWritable = version <= VERSION
    for (const place of this.#isWritable ? places : []) {
      // After a crash, nothing says when the last period ended.
      for (const period of place.periods) period[1] ??= Date.now()
      this.#places.set(`${place.owner}\0${place.path}`, { ...place, writers: 0 })
    }
  }

  /** Call before the owner can write at or below these real paths. Call the result once, when it no longer can. */
  begin(owner: string, paths: readonly string[]): () => void {
    const places = paths.map((path) => this.#enter(owner, path))
    this.#saveSoon()
    return () => {
      for (const place of places) {
        const last = place.periods.at(-1)
        if (--place.writers === 0 && last) last[1] = Date.now() + 1
      }
      this.#saveSoon()
    }
  }

  /** The owners that could write at that real path at that time. */
  ownersAt(path: string, time: number): string[] {
    const covers = ({ periods }: Place): boolean =>
      periods.some(([from, to]) => time >= from - TICK_MS && time <= (to ?? time))
    const places = [...this.#places.values()].filter((place) => isInside(path, place.path) && covers(place))
    return [...new Set(places.map(({ owner }) => owner))]
  }

  save(): void {
    if (!this.#saving) return
    clearTimeout(this.#saving)
    this.#saving = undefined
    const places = [...this.#places.values()].map(({ writers: _, ...place }) => place)
    try {
      writeWhole(this.#file, JSON.stringify({ version: VERSION, places }), { mode: 0o600, fsync: false })
    } catch (error) {
      logged('Saving when clients could write')(error)
    }
  }

  #saveSoon(): void {
    if (this.#isWritable) this.#saving ??= setTimeout(() => this.save(), SAVE_AFTER_MS).unref()
  }

  #enter(owner: string, path: string): Place {
    const key = `${owner}\0${path}`
    const place = this.#places.get(key) ?? { owner, path, periods: [], writers: 0 }
    this.#places.delete(key)
    this.#places.set(key, place)
    if (place.writers++ === 0) place.periods.push([Date.now(), null])
    // Joining the two oldest periods can only flag more files.
    const [oldest, next] = place.periods
    if (place.periods.length > MOST_PERIODS && oldest && next)
      place.periods.splice(0, 2, [oldest[0], next[1]])
    if (this.#places.size > MOST_PLACES) {
      const unused = this.#places.entries().find(([, { writers }]) => writers === 0)
      if (unused) this.#places.delete(unused[0])
    }
    return place
  }
}

function read(file: string): z.infer<typeof storedSchema> {
  try {
    return storedSchema.parse(JSON.parse(readFileSync(file, 'utf8')))
  } catch {
    return { version: VERSION, places: [] }
  }
}
