// The changes that wait for the user, one file for each owner and part. This is the record that the window
// shows and accepts from. A sandbox's copies are made from it, and a client can never write it.
import { createHash } from 'node:crypto'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { Signal } from '../../../lib/signal.ts'
import { writeWhole } from '../../../lib/storage/write-whole.ts'
import { messageOf } from '../../../model/failure.ts'
import type { Notices } from '../../health/notices.ts'
import { makePrivateFolder } from '../../host/paths.ts'
import { namesIn } from '../git-layout.ts'
import { identityOf, lstatOf } from '../guards.ts'
import type { Changes } from './items.ts'
import type { Item } from './parts.ts'

const VERSION = 1

const itemSchema = z.union([
  z.array(z.string().nullable()),
  z.object({ type: z.enum(['file', 'executable', 'link']), content: z.base64() }),
  z.null(),
])
const recordSchema = z.object({
  version: z.literal(VERSION),
  owner: z.string(),
  project: z.string(),
  path: z.string(),
  place: z.string(),
  wasMoved: z.boolean(),
  agent: z.string().optional(),
  at: z.number(),
  changes: z.array(z.tuple([z.string(), z.object({ was: itemSchema, now: itemSchema })])),
})

export interface HeldRecord {
  owner: string
  project: string
  path: string
  /** What `placeOf` gave for the path. */
  place: string
  /** Whether some of it was taken out of the real file, where the user may have written it. */
  wasMoved: boolean
  /** Set for changes to an agent's own files, to that agent's title. `path` is then the home folder. */
  agent?: string
  at: number
  changes: Changes<Item>
}

/** Stays the same when a repository is moved, and differs for another one at the same path. */
export function placeOf(path: string): string | null {
  const folder = lstatOf(dirname(path))
  return folder?.isDirectory() ? `${identityOf(folder)} ${path.slice(dirname(path).length + 1)}` : null
}

/** The inode of the folder that a place is in. */
export function inodeOf(place: string): string {
  return place.slice(0, place.indexOf(' '))
}

export class HeldChanges {
  /** Fires with the record as it is now, which has no changes if it is gone. */
  readonly changed = new Signal<HeldRecord>()
  readonly #folder: string
  readonly #notices: Pick<Notices, 'show'>
  /** By file name. */
  readonly #records = new Map<string, HeldRecord>()
  /** Files that are damaged or of a later version. They are neither used nor overwritten. */
  readonly #unreadable = new Set<string>()

  constructor(dataFolder: string, notices: Pick<Notices, 'show'>) {
    this.#folder = join(dataFolder, 'held')
    this.#notices = notices
    for (const name of namesIn(this.#folder)) if (name.endsWith('.json')) this.#load(name)
  }

  /** Leaves out those whose repository is not where it was last seen. */
  list(): HeldRecord[] {
    return [...this.#records.values()].filter(({ path, place }) => placeOf(path) === place)
  }

  get(owner: string, place: string): HeldRecord | undefined {
    return this.#records.get(fileNameOf(owner, place))
  }

  /** A record without changes is removed. On a full disk it holds until Quit, and the user is told. */
  set(record: Omit<HeldRecord, 'at'>): void {
    const name = fileNameOf(record.owner, record.place)
    const before = this.#records.get(name)
    const isEmpty = record.changes.size === 0
    if (before ? isDeepStrictEqual({ ...record, at: before.at }, before) : isEmpty) return
    const now = { ...record, at: Date.now() }
    if (isEmpty) this.#records.delete(name)
    else this.#records.set(name, now)
    try {
      if (!this.#unreadable.has(name)) this.#save(name, now)
    } catch (error) {
      this.#warn('Held changes were not saved', `Cause: ${messageOf(error)}.`, 'Quit would undo this change.')
    }
    this.changed.emit(now)
  }

  #save(name: string, record: HeldRecord): void {
    const file = join(this.#folder, name)
    if (record.changes.size === 0) {
      rmSync(file, { force: true })
      return
    }
    makePrivateFolder(this.#folder)
    const text = JSON.stringify({ version: VERSION, ...record, changes: [...record.changes] })
    writeWhole(file, text, { mode: 0o600 })
  }

  #load(name: string): void {
    const file = join(this.#folder, name)
    try {
      const { version: _, changes, ...rest } = recordSchema.parse(JSON.parse(readFileSync(file, 'utf8')))
      // If the folder above is missing too, the repository may be on a disk that is not mounted.
      const isDeleted = !existsSync(rest.project) && namesIn(dirname(rest.project)).length > 0
      if (isDeleted) rmSync(file)
      else this.#records.set(name, { ...rest, changes: new Map(changes) })
    } catch {
      this.#unreadable.add(name)
      const cause = `${file} is damaged, or is from a later release.`
      this.#warn(
        'Some held changes cannot be read',
        cause,
        'It is left as it is, and nothing in it takes effect.',
      )
    }
  }

  #warn(title: string, ...lines: string[]): void {
    this.#notices.show({ id: title, tone: 'warning', title, lines })
  }
}

function fileNameOf(owner: string, place: string): string {
  return `${createHash('sha256').update(`${place}\0${owner}`).digest('hex').slice(0, 32)}.json`
}
