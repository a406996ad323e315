// Each sandbox has a folder of its own for its private copies. One that was shared would let a sandbox change
// the config of a repository that only another sandbox may write.
import { mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import type { Mount } from '../../../model/confinement.ts'
import { namesIn } from '../git-layout.ts'
import { removeStore, type Store } from '../stores.ts'

export interface CopiesFolder extends Mount {
  /** Whether a copy can be mounted over the real file. Otherwise a config's copy holds only the additions. */
  canCover: boolean
  /** Added to every command's environment. */
  env: Record<string, string>
}

export class CopiesFolders {
  readonly #target: string | undefined
  readonly #cleared = new Set<string>()

  /** @param target Where a sandbox finds its folder. Undefined if it cannot cover a file with a copy. */
  constructor(target: string | undefined) {
    this.#target = target
  }

  make(store: Store): CopiesFolder {
    const all = join(store.folder, 'git')
    // What an earlier start has left.
    if (!this.#cleared.has(all)) for (const name of namesIn(all)) void removeStore(join(all, name))
    this.#cleared.add(all)
    mkdirSync(all, { recursive: true, mode: 0o700 })
    const source = mkdtempSync(`${all}/`)
    if (this.#target) return { source, target: this.#target, access: 'write', canCover: true, env: {} }
    // native/git/config-additions.bash reads this variable.
    return {
      source,
      target: source,
      access: 'write',
      canCover: false,
      env: { DRAWBRIDGE_GIT_ADDITIONS: source },
    }
  }
}
