// What new clients and runs get of the network, and the remotes that the user's own repositories had.
import { z } from 'zod'
import { Signal } from '../../lib/signal.ts'
import type { SealedFile, Seals } from '../keychain/seals.ts'
import type { SavedFiles } from '../settings/accepted.ts'

const FILE = 'network.json'

const storedSchema = z.object({
  /** Whether new pairings and runs have their connections decided by host. */
  byHost: z.boolean(),
  /** The user has put off the offer to switch. It stays on the Clients page. */
  isOfferDismissed: z.boolean(),
  /** The hosts of each allowed folder's git remotes when it was allowed, by its real path. */
  remotes: z.record(z.string(), z.array(z.string())),
})
type Stored = z.infer<typeof storedSchema>

export class NetworkChoices {
  readonly changed = new Signal()
  readonly #file: SealedFile<Stored>
  #current: Stored

  /** @param hasRunBefore Whether this data folder was in use before this start. */
  constructor(seals: Seals, savedFiles: SavedFiles, hasRunBefore: boolean) {
    this.#file = seals.open({ file: FILE, version: 1, schema: storedSchema })
    const { trust, value } = this.#file.load()
    // Only a release that had no such file leaves the network open. A damaged or deleted file does not.
    const isUpgrade = trust === 'missing' && hasRunBefore && !savedFiles.wasSaved(FILE)
    this.#current = value ?? { byHost: !isUpgrade, isOfferDismissed: false, remotes: {} }
    if (value === null || (trust === 'unverified' && seals.hasKey)) this.#file.saveOrWarn(this.#current)
    savedFiles.noteSaved(FILE)
  }

  get current(): Readonly<Stored> {
    return this.#current
  }

  change(change: Partial<Stored>): void {
    this.#current = { ...this.#current, ...change }
    this.#file.saveOrWarn(this.#current)
    this.changed.emit()
  }
}
