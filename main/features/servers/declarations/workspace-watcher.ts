// Tells when one of a workspace's config files may have changed.
import { dirname, join } from 'node:path'
import { realOrSame } from '../../../core/confinement/places.ts'
import type { Unsubscribe } from '../../../lib/signal.ts'
import type { Watches } from '../../../lib/watch.ts'
import { CONFIG_FILES } from './config-files.ts'

/** An editor's save is several events, with the file empty or missing in between. */
const SETTLE_MS = 100

export class WorkspaceWatcher {
  readonly #workspace: string
  readonly #onChange: () => void
  readonly #watches: Watches
  #stopWatching: Unsubscribe | undefined
  #settling: NodeJS.Timeout | undefined

  constructor(workspace: string, watches: Watches, onChange: () => void) {
    this.#watches = watches
    this.#workspace = workspace
    this.#onChange = onChange
  }

  /** Call before each reading, since folders come and go. */
  renew(): void {
    const stopOutdated = this.#stopWatching
    // A link's target is watched where it really is.
    const paths = CONFIG_FILES.map(({ name }) => join(this.#workspace, name)).flatMap((file) => [
      file,
      dirname(file),
      realOrSame(file),
    ])
    this.#stopWatching = this.#watches.follow(paths, () => this.#settle())
    stopOutdated?.()
  }

  close(): void {
    clearTimeout(this.#settling)
    this.#stopWatching?.()
  }

  #settle(): void {
    this.#settling ??= setTimeout(() => {
      this.#settling = undefined
      this.#onChange()
    }, SETTLE_MS)
  }
}
