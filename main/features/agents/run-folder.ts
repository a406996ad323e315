// A run's own folder, which only its sandbox mounts:
//   link/  read-only: its socket, the relay and the agent's configuration. Gone when the run ends.
//   home/  the agent's own state, such as the conversation. Kept, so that the run can be resumed.

import { copyFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { lendSignIn, type SignInParts } from '../../core/files/sign-in-copy.ts'
import { expandHome, isInside, makePrivateFolder, type Paths } from '../../core/host/paths.ts'
import type { Mount } from '../../model/confinement.ts'
import type { BrokeredSignIn } from '../../model/covered-agent.ts'
import { Failure } from '../../model/failure.ts'
import type { Agent } from './catalog.ts'
import type { RunExecution } from './run.ts'

export function folderOfRun(paths: Paths, id: string): string {
  return join(paths.cache, 'runs', id)
}

export class RunFolder {
  readonly mounts: Mount[] = []
  readonly socket: string
  /** The home folder as the agent sees it. */
  readonly homeInside: string
  readonly #paths: Paths
  /** macOS has no mounts, so there a run uses the real paths. */
  readonly #hasMounts: boolean
  readonly #link: string
  readonly #home: string

  constructor(paths: Paths, id: string, execution: RunExecution) {
    const root = folderOfRun(paths, id)
    this.#paths = paths
    this.#hasMounts = paths.platform === 'linux'
    this.#link = join(root, 'link')
    this.#home = join(root, 'home')
    this.socket = join(this.#link, 'run.sock')
    this.homeInside = this.#hasMounts ? paths.home : this.#home
    const removeLink = (): void => rmSync(this.#link, { recursive: true, force: true })
    removeLink()
    for (const folder of [dirname(root), root, this.#link, this.#home]) makePrivateFolder(folder)
    execution.defer(removeLink)
    copyFileSync(join(paths.native, 'relay'), join(this.#link, 'relay'))
    this.mounts.push({ source: this.#link, target: this.inside(''), access: 'read' })
  }

  /** The command by which the agent reaches Drawbridge. It holds no address and no token. */
  get relay(): { command: string; args: string[] } {
    return { command: this.inside('relay'), args: ['connect', '--run'] }
  }

  /** Where the agent finds a file of link/. */
  inside(name: string): string {
    return join(this.#hasMounts ? '/run/drawbridge' : this.#link, name)
  }

  /** Writes a private file, and gives its path as the agent sees it. */
  write(name: string, text: string): string {
    writeFileSync(join(this.#link, name), text, { mode: 0o600 })
    return this.inside(name)
  }

  /** Puts a folder of the run's own in the place of one under home, and gives its real path. */
  standIn(name: string, access: Mount['access']): string {
    const source = join(this.#home, name)
    makePrivateFolder(source)
    if (!this.mounts.some((mount) => mount.source === source))
      this.mounts.push({ source, target: join(this.homeInside, name), access })
    return source
  }

  /** Gives the agent folders for its state, with the user's sign-in files, which hold placeholders where they can. */
  furnishHome(
    agent: Agent,
    signIn: BrokeredSignIn | null,
    execution: RunExecution,
    parts: SignInParts,
  ): void {
    const { home } = this.#paths
    const files = agent.signIn.map((file) => relative(home, resolve(home, expandHome(file, home))))
    const folders = files.map(dirname)
    for (const [index, file] of files.entries()) {
      const folder = dirname(file)
      // Inside another of them, the agent could replace the folder with a link before the next start.
      const isNested = folders.some((other) => other !== folder && isInside(folder, other))
      if (folder === '.' || file.startsWith('../') || isNested || this.#isOwn(join(home, file))) {
        throw new Failure(
          'invalid_input',
          `${agent.signIn[index]} cannot be lent to a run. Each signIn file must be in a folder under home, and none of those folders inside another`,
        )
      }
    }
    for (const file of files) {
      this.standIn(dirname(file), 'write')
      // A file that the broker would not read, as behind a link that an agent could have made, is not copied either.
      const shown =
        signIn?.files.get(`~/${file}`) ?? (signIn && file === agent.profile?.signIn ? '{}' : undefined)
      execution.defer(lendSignIn(join(home, file), join(this.#home, file), parts, shown))
    }
    if (agent.isOpencode || !/^[\w-]+$/.test(agent.name)) return
    // Where an agent is likely to keep its conversations.
    for (const place of ['.', '.config/', '.local/share/', '.local/state/'].map(
      (start) => start + agent.name,
    )) {
      const overlaps = folders.some((other) => isInside(other, place) || isInside(place, other))
      if (!overlaps) this.standIn(place, 'write')
    }
  }

  #isOwn(path: string): boolean {
    const { data, cache, profile } = this.#paths
    return [data, cache, profile].some((own) => isInside(path, own))
  }
}
