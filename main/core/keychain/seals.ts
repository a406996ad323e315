// Versioned JSON files in the data folder with a MAC under a keychain key, for what an agent must not forge.
import { createHmac } from 'node:crypto'
import { existsSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { Reserve } from '../../lib/storage/reserve.ts'
import { writeWhole } from '../../lib/storage/write-whole.ts'
import { errnoOf, Failure, messageOf } from '../../model/failure.ts'
import type { Notices } from '../health/notices.ts'

export type Loaded<T> =
  /** `unverified`: there is no key to check it with. */
  | { trust: 'sealed' | 'unverified'; value: T }
  /** `rejected`: it is damaged, forged or of a later version, and the user has been told. */
  | { trust: 'missing' | 'rejected'; value: null }
  /** It is there, and needs the key. */
  | { trust: 'locked'; value: null }

export interface SealedFile<T> {
  load(): Loaded<T>
  /** Whether saving would strip the file of a seal, for want of the key. It would then be rejected whole. */
  wouldUnseal(): boolean
  /** Throws `unavailable` if it cannot be written. */
  save(value: T): void
  /** For tightening, which has already acted. It may use the reserve; failing that, it tells the user and keeps trying. */
  saveOrWarn(value: T): void
}

export interface SealedFormat<T> {
  /** Its name in the data folder. */
  file: string
  version: number
  schema: z.ZodType<T>
  /** Without a key, neither read nor written: its contents last until Quit. */
  needsKey?: boolean
}

const RETRY_EVERY_MS = 2000
const envelopeSchema = z.object({ version: z.int(), value: z.unknown(), mac: z.string().nullable() })

export class Seals {
  readonly #folder: string
  readonly #key: { bytes: Buffer; isNew: boolean } | null
  readonly #notices: Notices
  readonly #reserve: Reserve

  constructor(folder: string, key: { bytes: Buffer; isNew: boolean } | null, notices: Notices) {
    this.#folder = folder
    this.#key = key
    this.#notices = notices
    this.#reserve = new Reserve(folder)
  }

  get hasKey(): boolean {
    return this.#key !== null
  }

  /** Whether an earlier start had the key, so that a missing file was removed and not just never written. */
  get hasHistory(): boolean {
    return this.#key?.isNew === false
  }

  open<T>(format: SealedFormat<T>): SealedFile<T> {
    const path = join(this.#folder, format.file)
    const isOff = format.needsKey === true && !this.#key
    let isLater = false
    let hasSeal = false
    let retry: NodeJS.Timeout | undefined
    const notSaved = `${format.file} was not saved`

    const load = (): Loaded<T> => {
      if (isOff) return { trust: existsSync(path) ? 'locked' : 'missing', value: null }
      try {
        const { version, value, mac } = envelopeSchema.parse(JSON.parse(readFileSync(path, 'utf8')))
        isLater = version > format.version
        hasSeal = mac !== null
        if (isLater) throw new Error(`it has version ${version}, from a later release`)
        if (mac !== null && mac === this.#mac(format, value))
          return { trust: 'sealed', value: format.schema.parse(value) }
        if (this.hasHistory || format.needsKey)
          throw new Error('it was changed outside Drawbridge, or while the keychain was unavailable')
        return { trust: 'unverified', value: format.schema.parse(value) }
      } catch (error) {
        if (errnoOf(error) === 'ENOENT') return { trust: 'missing', value: null }
        const keptAs = isLater ? format.file : this.#setAside(format.file)
        this.#warn(
          `${format.file} was not used`,
          error,
          `It is kept as ${keptAs}. What it allowed will be asked again.`,
        )
        return { trust: 'rejected', value: null }
      }
    }

    const save = (value: T, { mayUseReserve } = { mayUseReserve: false }): void => {
      if (isOff || isLater) return
      try {
        const text = JSON.stringify(
          { version: format.version, value, mac: this.#mac(format, value) },
          null,
          2,
        )
        if (mayUseReserve) this.#reserve.write(path, text, { mode: 0o600 })
        else writeWhole(path, text, { mode: 0o600 })
        hasSeal = this.hasKey
        clearTimeout(retry)
        this.#notices.dismiss(notSaved)
      } catch (error) {
        throw new Failure('unavailable', `Cannot write ${format.file}: ${messageOf(error)}`)
      }
    }

    const keepTrying = (value: T, onFailure?: (error: unknown) => void): void => {
      try {
        save(value, { mayUseReserve: true })
      } catch (error) {
        clearTimeout(retry)
        retry = setTimeout(keepTrying, RETRY_EVERY_MS, value).unref()
        onFailure?.(error)
      }
    }
    const saveOrWarn = (value: T): void =>
      keepTrying(value, (error) =>
        this.#warn(
          notSaved,
          error,
          'The change is in force and will be saved as soon as it can be. Quit before then loses it.',
        ),
      )
    return { load, save, saveOrWarn, wouldUnseal: () => hasSeal && !this.hasKey }
  }

  #mac({ file, version }: SealedFormat<unknown>, value: unknown): string | null {
    return (
      this.#key &&
      createHmac('sha256', this.#key.bytes)
        .update(JSON.stringify([file, version, value]))
        .digest('hex')
    )
  }

  #setAside(file: string): string {
    const name = `${file}.rejected-${Date.now()}`
    try {
      renameSync(join(this.#folder, file), join(this.#folder, name))
      return name
    } catch {
      return file
    }
  }

  #warn(title: string, error: unknown, consequence: string): void {
    const cause = error instanceof z.ZodError ? 'it is damaged' : messageOf(error)
    this.#notices.show({ id: title, tone: 'warning', title, lines: [`Cause: ${cause}.`, consequence] })
  }
}
