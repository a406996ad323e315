// A client's own `~/.gitconfig`: the copy of the user's, with what the client has set by `git config --global`.
// Nothing in it is ever offered to the user's git.
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Mount } from '../../../model/confinement.ts'
import type { Child } from '../../processes/processes.ts'
import { stampOf } from '../git-layout.ts'
import { lstatOf } from '../guards.ts'
import type { Store } from '../stores.ts'
import type { UserConfig } from '../user-config.ts'
import { configFormat } from './config-format.ts'
import type { Values } from './git-config.ts'
import { type Edits, editsBetween, withEdits } from './items.ts'

const FOLDER_INSIDE = '/run/sandbox/git-global'
const NOTE =
  "The global git config was changed in the sandbox only. The user's own ~/.gitconfig is as it was."

export class GlobalConfig {
  /** Git replaces a config by a rename, so the file needs a writable folder of its own. */
  readonly mount: Mount
  /** Where the sandbox's `~/.gitconfig` leads. */
  readonly pathInside = join(FOLDER_INSIDE, 'config')
  readonly #config: Pick<UserConfig, 'copies'>
  readonly #file: string
  /** The user's settings from which the file was last made. No sandbox can write this. */
  readonly #base: string
  #usersStamp: string | null = null

  constructor(store: Store, config: Pick<UserConfig, 'copies'>) {
    this.mount = { source: store.cacheFor('git-global'), target: FOLDER_INSIDE, access: 'write' }
    this.#config = config
    this.#file = join(this.mount.source, 'config')
    this.#base = join(store.folder, 'git-global.base')
  }

  /** Brings in the user's edits, which win where the client has changed the same setting. */
  refresh(): void {
    const source = this.#config.copies.get('.gitconfig')
    if (!source || this.#usersStamp === stampOf(source)) return
    try {
      const users = configFormat.read(source)
      const changedByUser = editsBetween(configFormat.read(this.#base) ?? new Map(), users ?? new Map())
      const own = new Map([...this.#ownEdits()].filter(([key]) => !changedByUser.has(key)))
      configFormat.writeCopy(this.#file, source, users ? withEdits(users, own) : new Map())
      copyFileSync(source, this.#base)
      this.#usersStamp = stampOf(source)
    } catch {
      // Git is writing the file, or the client has put something in its way. The next command tries again.
    }
  }

  /** Starts a command whose result says so if it sets something, since the client may think that it has reached the user. */
  async run(start: () => Promise<Child>): Promise<Child> {
    const before = stampOf(this.#file)
    const child = await start()
    const hasSet = (): boolean => stampOf(this.#file) !== before && this.#ownEdits().size > 0
    return {
      ...child,
      heldNote: () => [child.heldNote?.(), hasSet() && NOTE].filter(Boolean).join(' ') || null,
    }
  }

  /** A file that the client has removed or left malformed has none. */
  #ownEdits(): Edits<Values> {
    const base = configFormat.read(this.#base)
    const now = lstatOf(this.#file) && configFormat.read(this.#file)
    return base && now ? editsBetween(base, now) : new Map()
  }
}
