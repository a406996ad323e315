// A JSON file of facts that the window shows and that decide nothing, such as when a rule was last used.
// It is saved a while after a change, a damaged one reads as empty, and a later release's is left as it is.
import { z } from 'zod'
import { logError } from '../../lib/diagnostics.ts'
import { writeWhole } from '../../lib/storage/write-whole.ts'
import { readSmallFile } from '../confinement/git-layout.ts'

const MOST_BYTES = 8 << 20
const versionedSchema = z.looseObject({ version: z.int() })

interface Options {
  path: string
  version: number
  saveAfterMs: number
  /** What to store beside the version. */
  content(): object
}

export class UsageFile {
  readonly #options: Options
  #isWritable = true
  #saving: NodeJS.Timeout | undefined

  constructor(options: Options) {
    this.#options = options
  }

  /** Null if the file is missing, damaged or from a later release. */
  read<Content>(schema: z.ZodType<Content>): Content | null {
    try {
      const stored = versionedSchema.parse(JSON.parse(readSmallFile(this.#options.path, MOST_BYTES)))
      this.#isWritable = stored.version <= this.#options.version
      return this.#isWritable ? schema.parse(stored) : null
    } catch {
      return null
    }
  }

  saveSoon(): void {
    this.#saving ??= setTimeout(() => this.save(), this.#options.saveAfterMs).unref()
  }

  /** Does nothing unless a change is waiting to be saved. */
  save(): void {
    if (!this.#saving || !this.#isWritable) return
    clearTimeout(this.#saving)
    this.#saving = undefined
    const { path, version, content } = this.#options
    try {
      writeWhole(path, JSON.stringify({ version, ...content() }), { mode: 0o600, fsync: false })
    } catch (error) {
      logError(`Saving ${path}`, error)
    }
  }
}
