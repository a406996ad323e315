// The file system as one client sees it: what its paths mean, and what each is to it.
import { readlinkSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import { z } from 'zod'
import type { Nature, Places } from '../../model/confinement.ts'
import { Failure } from '../../model/failure.ts'
import { lstatOf } from '../confinement/guards.ts'
import type { PlanContext } from '../gate/tool.ts'
import { abbreviateHome, expandHome, isInside } from '../host/paths.ts'
import type { Touch } from '../permissions/files.ts'
import { startingFolder } from '../settings/folders.ts'
import { lookalikeIn } from './lookalikes.ts'
import { repositoryField } from './project.ts'

const MAX_LINKS = 40
const MAX_PATH_CHARS = 4096
/** Each level costs a system call to resolve. */
const MAX_LEVELS = 128

export const pathInput = z
  .string()
  .refine(
    (path) =>
      path.length > 0 &&
      path.length <= MAX_PATH_CHARS &&
      path.split('/').length <= MAX_LEVELS &&
      !path.includes('\0') &&
      path.isWellFormed(),
    `must be a path of 1 to ${MAX_PATH_CHARS} characters and at most ${MAX_LEVELS} levels, with no NUL`,
  )

// What a plan learns of the disk must not reach the client as an error, so this never throws, like `lstatOf`.
function attempt(read: (path: string) => string | undefined, path: string): string | undefined {
  try {
    return read(path)
  } catch {
    return undefined
  }
}

/** Whether something of this nature stays out of reach although `root`, above it, was allowed. */
export function isConcealed(nature: Nature, root: Touch): boolean {
  return nature === 'own' || nature === 'hidden' || (nature === 'credentials' && root.nature !== nature)
}

export class ClientFileView {
  readonly #places: Places
  readonly #context: PlanContext

  constructor(places: Places, context: PlanContext) {
    this.#places = places
    this.#context = context
  }

  /** The absolute path that the client means, before symlinks. */
  spell(path: string, base = startingFolder(this.#context.policy.folders)?.path): string {
    const expanded = expandHome(path, this.#context.policy.home)
    if (isAbsolute(expanded)) return resolve(expanded)
    if (base) return resolve(base, expanded)
    throw new Failure(
      'invalid_input',
      `No folder is allowed yet, so "${path}" has nowhere to start. Give an absolute path.`,
    )
  }

  /** @param follow False means a symlink itself, not its target. */
  touch(path: string, access: Touch['access'], follow = true): Touch {
    const spelled = this.spell(path)
    const named = this.onHost(spelled)
    const found =
      attempt(realpathSync.native, named) === named ? named : this.#resolve(spelled, follow, access)
    const real = this.#places.spelledAsAllowed(found, this.#context.policy.folders)
    if (isInside(real, '/proc')) {
      throw new Failure(
        'denied',
        'File tools do not open /proc, where they would see Drawbridge itself. Use the shell.',
      )
    }
    const nature = this.natureOf(real, access)
    // Whatever a hook or a profile links to is run in its place.
    const standsIn = nature === 'plain' && real !== named && this.natureOf(named, access) === 'executes-later'
    const within = access === 'write' && repositoryField(dirname(real), this.#context.policy.folders)
    return { path: real, access, nature: standsIn ? 'executes-later' : nature, ...within }
  }

  /** For a path that may be a folder. */
  touchAny(path: string, access: Touch['access'], follow = true): Touch {
    const touch = this.touch(path, access, follow)
    return { ...touch, isFolder: lstatOf(touch.path)?.isDirectory() ?? false }
  }

  natureOf(real: string, access: Touch['access'] = 'write'): Nature {
    const { folders, tmp } = this.#context.policy
    return this.#places[access === 'read' ? 'natureToReader' : 'natureOf'](real, folders, tmp)
  }

  /** The allowed folders, and the client's /tmp. */
  get roots(): string[] {
    const { folders, tmp } = this.#context.policy
    return [...folders.map(({ path }) => path), tmp]
  }

  /** Whether the client may read this path unasked, so that a plan may depend on what is there. */
  isOpen({ path, nature }: Touch): boolean {
    return (
      (nature === 'plain' || nature === 'executes-later') && this.roots.some((root) => isInside(path, root))
    )
  }

  /** A real path as the client would write it. */
  forClient(real: string): string {
    const { tmp, access } = this.#context.policy
    return access === 'confined' && isInside(real, tmp)
      ? this.#places.tmpInside(tmp) + real.slice(tmp.length)
      : real
  }

  forUser(real: string): string {
    return abbreviateHome(real, this.#context.policy.home)
  }

  onHost(path: string): string {
    const { client, policy } = this.#context
    return policy.access === 'confined' ? this.#places.hostPathOf(path, client.id, policy.folders) : path
  }

  /** Follows symlinks as the client's shell would: one that points into /tmp means the client's own. */
  #resolve(spelled: string, follow: boolean, access: Touch['access']): string {
    const ahead = spelled.split('/').filter(Boolean)
    let reached = '/'
    let links = 0
    for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      const form = this.#existingForm(reached, name)
      const next = access === 'read' ? this.#orLookalike(form) : form
      const isLink = (follow || ahead.length > 0) && lstatOf(this.onHost(next))?.isSymbolicLink()
      const target = isLink && links++ < MAX_LINKS ? attempt(readlinkSync, this.onHost(next)) : undefined
      const names = target?.split('/').filter(Boolean) ?? []
      if (target === undefined || names.length + ahead.length > MAX_LEVELS) reached = next
      else {
        ahead.unshift(...names)
        if (isAbsolute(target)) reached = '/'
      }
    }
    return trueCase(this.onHost(reached))
  }

  /** `é` is one character or two, depending on what saved the file. */
  #existingForm(folder: string, name: string): string {
    const forms = [...new Set([name, name.normalize('NFC'), name.normalize('NFD')])].map((form) =>
      join(folder, form),
    )
    return (forms.length > 1 && forms.find((form) => lstatOf(this.onHost(form)))) || join(folder, name)
  }

  /** Only for reading: a write under the plain name may be meant to make a new file. */
  #orLookalike(path: string): string {
    const folder = this.onHost(dirname(path))
    if (lstatOf(this.onHost(path)) || !this.roots.some((root) => isInside(folder, root))) return path
    const other = attempt((name) => lookalikeIn(folder, name), basename(path))
    return other ? join(dirname(path), other) : path
  }
}

/** Where the file system ignores case, `.ENV` has to be judged as the `.env` that it opens. */
function trueCase(path: string): string {
  let known = path
  while (known !== '/' && (lstatOf(known)?.isSymbolicLink() ?? true)) known = dirname(known)
  return join(attempt(realpathSync.native, known) ?? known, path.slice(known.length))
}
