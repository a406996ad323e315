// The last version of the settings that the user stands behind, kept across restarts.
import { z } from 'zod'
import { type Settings, settingsSchema } from '../../model/settings.ts'
import type { SealedFile, Seals } from '../keychain/seals.ts'
import { defaultSettings } from './parse.ts'
import { type ReleasedHide, releasedHideOf, releasedHideSchema } from './released-hide.ts'

export const ACCEPTED_FILE = 'accepted-settings.json'

const storedSchema = z.object({
  settings: settingsSchema,
  exposed: z.boolean(),
  /** Absent from a file that was saved while hide patterns were read as globs. */
  releasedHide: releasedHideSchema.optional(),
  /** Other files of the data folder that have been saved, and whose absence would otherwise allow more. */
  savedFiles: z.array(z.string()).default([]),
})
type Stored = z.infer<typeof storedSchema>

export type SavedFiles = Pick<Accepted, 'wasSaved' | 'noteSaved'>

export class Accepted {
  settings: Settings
  /** Something that could have edited settings.json has run since this version. */
  exposed: boolean
  /** Nothing was accepted before, so the file is simply the user's starting point. */
  readonly isFirstStart: boolean
  readonly #file: SealedFile<Stored>
  readonly #savedFiles: Set<string>
  /** Unknown until there are folders to take it from, which a lost file has to wait for. */
  #releasedHide: ReleasedHide | undefined

  constructor(seals: Seals) {
    this.#file = seals.open({ file: ACCEPTED_FILE, version: 1, schema: storedSchema })
    const { trust, value } = this.#file.load()
    this.isFirstStart = trust === 'missing' && !seals.hasHistory
    this.#savedFiles = new Set(value?.savedFiles)
    this.settings = value?.settings ?? defaultSettings()
    this.#releasedHide = this.isFirstStart ? [] : value?.releasedHide
    this.#findReleasedHide()
    // Removing or damaging this file must not be a way around the confirmation.
    this.exposed = value?.exposed ?? !this.isFirstStart
    // Saving without a key would strip the seal from a file that is only unverified for now.
    if (value === null || (trust === 'unverified' && seals.hasKey)) this.replace(this.settings, this.exposed)
  }

  /** A pattern stays here when it leaves the settings, so that an Undo brings back all that it hid. */
  get releasedHide(): ReleasedHide {
    return this.#releasedHide ?? []
  }

  /** Throws if it cannot be stored. */
  replaceReleasedHide(releasedHide: ReleasedHide): void {
    this.#file.save({ ...this.#stored(), releasedHide })
    this.#releasedHide = releasedHide
  }

  replace(settings: Settings, exposed: boolean): void {
    this.settings = settings
    this.exposed = exposed
    this.#findReleasedHide()
    this.#file.saveOrWarn(this.#stored())
  }

  /** Throws if the mark cannot be stored, since a restart would then forget it. */
  markExposed(): void {
    if (this.exposed) return
    this.#file.save({ ...this.#stored(), exposed: true })
    this.exposed = true
  }

  /** Tells a file that was deleted from one that was never saved. */
  wasSaved(file: string): boolean {
    return this.#savedFiles.has(file)
  }

  noteSaved(file: string): void {
    if (this.wasSaved(file) || this.#file.wouldUnseal()) return
    this.#savedFiles.add(file)
    this.#file.saveOrWarn(this.#stored())
  }

  #stored(): Stored {
    const { settings, exposed } = this
    return { settings, exposed, releasedHide: this.#releasedHide, savedFiles: [...this.#savedFiles] }
  }

  #findReleasedHide(): void {
    const { folders } = this.settings.allowlist
    if (folders.length > 0) this.#releasedHide ??= releasedHideOf(folders)
  }
}
