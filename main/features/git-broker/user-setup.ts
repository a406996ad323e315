// What the user has set up for git, ssh and gpg. It is read from the user's own files, and never from a
// repository or from anything else that a client can write.
import { mkdtemp, rm } from 'node:fs/promises'
import { dirname, isAbsolute, join, matchesGlob, resolve } from 'node:path'
import { readSmallFile, sharedGitFolderOf } from '../../core/confinement/git-layout.ts'
import { settingsInOrder, splitKey } from '../../core/confinement/held/git-config.ts'
import { realOrSame } from '../../core/confinement/places.ts'
import { abbreviateHome, expandHome, folderOf } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { DESKTOP_VARIABLES } from '../../core/processes/environment.ts'
import type { Policy } from '../../model/decision.ts'
import { Failure } from '../../model/failure.ts'

/** The last value of each key, as git prints the key. */
export type GitSettings = ReadonlyMap<string, string>

const GLOBAL_CONFIGS = ['.config/git/config', '.gitconfig']
const MOST_CONFIGS = 50
/** The ways to the user's agents, and to the dialog in which gpg asks for a passphrase. */
const VARIABLES = ['SSH_AUTH_SOCK', 'GNUPGHOME', ...DESKTOP_VARIABLES]

type Parts = Needs<'paths' | 'settings' | 'places' | 'processes'>

export class UserSetup {
  readonly #parts: Parts
  readonly #scratch: string

  /** @param scratch A folder out of every sandbox's reach. */
  constructor(parts: Parts, scratch: string) {
    this.#parts = parts
    this.#scratch = scratch
  }

  /**
   * The user's global git config. `claimed` is where the sandbox says that git runs. It chooses among the
   * `includeIf "gitdir:…"` sections, and counts only if the client could really run git there.
   */
  gitSettings(claimed?: { folder: string; policy: Policy }): GitSettings {
    const { home } = this.#parts.paths
    const folder = claimed && resolve('/', claimed.folder)
    const isClients = folder && folderOf(folder, claimed.policy.folders)
    const gitFolder = isClients ? (sharedGitFolderOf(folder)?.shared ?? join(folder, '.git')) : null
    const settings = new Map<string, string>()
    let configsLeft = MOST_CONFIGS
    const read = (file: string): void => {
      const text = readSmallFile(file)
      if (!text || configsLeft-- <= 0) return
      const found = settingsInOrder(Buffer.from(text).toString('latin1'))
      if (!found) throw new Failure('unavailable', `${abbreviateHome(file, home)} is not a valid git config.`)
      for (const [key, raw] of found) {
        const value = Buffer.from(raw ?? '', 'latin1').toString()
        settings.set(key, value)
        if (!this.#includes(Buffer.from(key, 'latin1').toString(), file, gitFolder)) continue
        const included = resolve(dirname(file), expandHome(value, home))
        if (!this.#isClientsToWrite(included)) read(included)
      }
    }
    for (const name of GLOBAL_CONFIGS) read(this.trustedConfig(name))
    return settings
  }

  /** Gives the word with `~` expanded. Throws if it is the path of a file that a client could have written. */
  trusted(word: string): string {
    const expanded = expandHome(word.replace(/^\$HOME(?=\/)/, '~'), this.#parts.paths.home)
    if (isAbsolute(expanded) && this.#isClientsToWrite(resolve(expanded))) throw this.#distrust(expanded)
    return expanded
  }

  /** Gives the path of a config in the home folder. It may be a link to a project's file that sandboxes protect. */
  trustedConfig(name: string): string {
    const { paths, places, settings } = this.#parts
    const path = join(paths.home, name)
    const real = realOrSame(path)
    const isOpenTarget =
      this.#isInWritableFolder(real) && places.natureOf(real, settings.guardedFolders) === 'plain'
    if (this.#isInWritableFolder(path) || isOpenTarget) throw this.#distrust(path)
    return path
  }

  async environment(): Promise<Record<string, string>> {
    return { ...(await this.#parts.processes.userVariables(VARIABLES)), SSH_ASKPASS_REQUIRE: 'never' }
  }

  async inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
    const folder = await mkdtemp(`${this.#scratch}/`)
    return work(folder).finally(() => rm(folder, { recursive: true, force: true }))
  }

  /** A protected file counts too, because one that did not exist yet could not be protected. */
  #isClientsToWrite(path: string): boolean {
    return this.#isInWritableFolder(path) || this.#isInWritableFolder(realOrSame(path))
  }

  #isInWritableFolder(path: string): boolean {
    return folderOf(path, this.#parts.settings.guardedFolders)?.access === 'write'
  }

  #distrust(path: string): Failure {
    return new Failure(
      'denied',
      `${abbreviateHome(path, this.#parts.paths.home)} is in a folder that clients can write, so the broker does not use it. The user must move it, or allow a narrower folder.`,
    )
  }

  #includes(key: string, file: string, gitFolder: string | null): boolean {
    if (key === 'include.path') return true
    const { section, subsection, name } = splitKey(key)
    const [, ignoresCase, typed] = /^gitdir(\/i)?:(.+)/.exec(subsection ?? '') ?? []
    if (section !== 'includeif' || name !== 'path' || !typed || !gitFolder) return false
    const start = typed
      .replace(/^~(?=\/)/, () => this.#parts.paths.home)
      .replace(/^\.(?=\/)/, () => dirname(file))
    const pattern = `${isAbsolute(start) ? '' : '/**/'}${start}${start.endsWith('/') ? '**' : ''}`
    // Node's stars skip names that start with a dot, and git's do not.
    const spelled = (text: string): string =>
      (ignoresCase ? text.toLowerCase() : text).replaceAll('/.', '/_.')
    return matchesGlob(spelled(gitFolder), spelled(pattern))
  }
}
