// Each sandbox has a folder of its own for its private copies. One that was shared would let a sandbox change
// the config of a repository that only another sandbox may write.
import { mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import type { Mount } from '../../../model/confinement.ts'
import { namesIn } from '../git-layout.ts'
import { removeStore, type Store } from '../stores.ts'

export class CopiesFolders {
  readonly #target: string | undefined
  readonly #cleared = new Set<string>()

  /** @param target Where a sandbox finds its folder. Undefined if it cannot cover a file with a copy. */
  constructor(target: string | undefined) {
    this.#target = target
  }

  make(store: Store): Mount | null {
    if (!this.#target) return null
    const all = join(store.folder, 'git')
    // What an earlier start has left.
    if (!this.#cleared.has(all)) for (const name of namesIn(all)) void removeStore(join(all, name))
    this.#cleared.add(all)
    mkdirSync(all, { recursive: true, mode: 0o700 })
    return { source: mkdtempSync(`${all}/`), target: this.#target, access: 'write' }
  }
}
