// settings.json on disk: reading, writing and watching it, also where it is a link into a dotfiles folder.

import { readFileSync, realpathSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Unsubscribe } from '../../lib/signal.ts'
import { Reserve } from '../../lib/storage/reserve.ts'
import type { Watches } from '../../lib/watch.ts'
import { errnoOf, Failure, messageOf } from '../../model/failure.ts'
import { MAX_SETTINGS_BYTES, type Parsed, parseSettings } from './parse.ts'

/** An editor's save is several events, with the file empty or missing in between. */
const SETTLE_MS = 50

/** `text` is null if the file is missing or cannot be read. */
export type Reading = Parsed & { text: string | null }

export function readSettingsFile(path: string): Reading {
  try {
    const stats = statSync(path)
    if (!stats.isFile()) throw new Error('it is not a file')
    if (stats.size > MAX_SETTINGS_BYTES) throw new Error('it is larger than 2 MB')
    const text = readFileSync(path, 'utf8')
    return { text, ...parseSettings(text) }
  } catch (error) {
    return {
      text: null,
      ...(errnoOf(error) === 'ENOENT' ? parseSettings('') : { settings: null, problem: messageOf(error) }),
    }
  }
}

export class SettingsFile {
  /** Where the file really is. */
  realPath: string
  readonly #path: string
  readonly #onChange: () => void
  readonly #watches: Watches
  #stopWatching: Unsubscribe | null = null
  #settling: NodeJS.Timeout | undefined

  constructor(path: string, watches: Watches, onChange: () => void) {
    this.#watches = watches
    this.#path = path
    this.realPath = path
    this.#onChange = onChange
  }

  read(): Reading {
    clearTimeout(this.#settling)
    this.#settling = undefined
    this.#watch()
    return readSettingsFile(this.#path)
  }

  /** It may use the reserve, since a change that loosens gets here only if the audit log has room. */
  write(text: string): void {
    try {
      new Reserve(dirname(this.#path)).write(this.#path, text)
    } catch (error) {
      throw new Failure('unavailable', `Cannot write settings.json: ${messageOf(error)}`)
    }
  }

  /** Whether a change has been seen and not yet read. */
  get isStale(): boolean {
    return this.#settling !== undefined
  }

  close(): void {
    clearTimeout(this.#settling)
    this.#stopWatching?.()
    this.#stopWatching = null
  }

  #watch(): void {
    const realPath = this.#findRealPath()
    if (realPath === this.realPath && this.#stopWatching) return
    this.close()
    this.realPath = realPath
    this.#stopWatching = this.#watches.follow([this.#path, realPath], () => {
      clearTimeout(this.#settling)
      this.#settling = setTimeout(this.#onChange, SETTLE_MS)
    })
  }

  #findRealPath(): string {
    try {
      return realpathSync(this.#path)
    } catch {
      return this.#path
    }
  }
}
