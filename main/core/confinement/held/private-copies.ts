// A sandbox's private copies of git's config and hooks: which parts have one, when each is covered by its
// copy, and when what a command wrote to a part that could not be covered is moved into held changes.
import { readlinkSync, symlinkSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { newId } from '../../../lib/ids.ts'
import { isInside } from '../../host/paths.ts'
import { stampOf } from '../git-layout.ts'
import { foldersBetween, type Guard, identityOf, lstatOf } from '../guards.ts'
import { type Measure, measuresFor } from '../protection.ts'
import { configFormat } from './config-format.ts'
import type { CopiesFolder } from './copies-folders.ts'
import { makeFolder } from './file-formats.ts'
import { addressAwaitingServer } from './harmless.ts'
import { inodeOf, placeOf } from './held-changes.ts'
import { canHaveCopy, isHuskyHooks, type Part, partGuardedBy } from './parts.ts'
import { type CopyOptions, PrivateCopy, type Writer } from './private-copy.ts'

/**
 * How long a running command keeps a repository that it made to itself. A covered repository cannot be
 * removed, which a failed clone and many test suites do, so the wait is longer while nothing needs holding.
 * A clone that has not heard from its server may be waiting for the user to answer a request.
 */
const OPEN_FOR_MS = { withSomethingToHold: 1000, waitingClone: 30 * 60_000, otherwise: 10_000 }
/** An editor may remove a file to save it. One that is back within this time is still the user's. */
const MISSING_FOR_MS = 2000

export interface CopiesOptions extends Pick<CopyOptions, 'owner' | 'held' | 'isHidden' | 'tell'> {
  /** Where the copies are kept, and where the sandbox sees that folder. Null if it can write no folder. */
  folder: CopiesFolder | null
  /** The guards of files that the sandbox could write. */
  guards(): Iterable<Guard>
  wasBusyAt(time: number): boolean
  apply(measures: Measure[]): Promise<void>
  /** Tells the user of real files that a command may have written, and that stay as they are. */
  report(paths: string[]): void
}

export interface Look {
  /** `command`: one is about to start in `cwd`. `end`: one has ended. `last`: the sandbox has. */
  occasion: 'command' | 'meanwhile' | 'end' | 'last'
  cwd?: string
  /** Whether a command may have run since the last look. */
  hasRun: boolean
  /** What the running commands say they will remove, as `pathsToRemove` gives it. */
  removals: readonly string[]
}

interface Entry {
  copy: PrivateCopy
  /** The real file's identity when it was last covered. Null while it is not. */
  coveredAs: string | null
  /** Since when the sandbox can write the real file. Null if it cannot. */
  openSince: number | null
  /** How much of that time its clone has waited for a server. */
  waitedMs: number
  missingSince: number | null
  /** A command changed it, and it has not been read since. A survey can find it after that command's end. */
  isUnread: boolean
}

export class PrivateCopies {
  readonly #options: CopiesOptions
  /** By place. */
  readonly #entries = new Map<string, Entry>()
  /** The git folders that a `.git` file has led to so far. */
  readonly #separateGitFolders = new Set<string>()
  #hasNewGuards = true

  constructor(options: CopiesOptions) {
    this.#options = options
  }

  get all(): PrivateCopy[] {
    return [...this.#entries.values()].map(({ copy }) => copy)
  }

  /** Whether this guard's file is covered from here, and so must not be made read-only as well. */
  covers(guard: Guard): boolean {
    const { folder, isHidden } = this.#options
    const part = partGuardedBy(guard)
    if (!folder?.canCover || part?.path !== guard.path || !canHaveCopy(part.path) || isHidden(part.path))
      return false
    return !guard.isLink || this.#copyLinkedFrom(part.path) !== undefined
  }

  noteNewGuards(): void {
    this.#hasNewGuards = true
  }

  /** Only one may run at a time. It throws if a cover cannot be applied, which ends the sandbox. */
  async look(look: Look): Promise<void> {
    const checksAll = this.#hasNewGuards || look.occasion === 'meanwhile'
    if (this.#hasNewGuards) this.#discover()
    const lifts: Measure[] = []
    const due: { entry: Entry; identity: string; writer: Writer }[] = []
    for (const [place, entry] of this.#entries) {
      const { copy, openSince } = entry
      const { path, project } = copy.part
      const isNear = look.occasion === 'command' && isInside(look.cwd ?? '', project)
      const staysOpen = this.#staysOpen(entry, look)
      const isWorthReading =
        openSince !== null ||
        staysOpen ||
        ((look.hasRun || checksAll || isNear) && copy.hasChanged('copy')) ||
        ((checksAll || isNear) && copy.hasChanged('real'))
      if (!isWorthReading || this.#isMissing(place, entry, look)) continue
      const isClients = openSince !== null && (look.hasRun || entry.isUnread)
      if (isClients && look.hasRun && !this.#isDue(entry, look)) continue
      entry.isUnread = false

      const identity = identityAt(path)
      const wasReplaced = look.hasRun && entry.coveredAs !== null && entry.coveredAs !== identity
      const writer = isClients ? 'client' : wasReplaced ? 'either' : 'user'
      const needsCover =
        !!this.#options.folder?.canCover && canHaveCopy(path) && !staysOpen && look.occasion !== 'last'
      if (openSince === null || needsCover || copy.hasChanged('real'))
        this.#sync(copy, writer, writer === 'client' && needsCover)
      if (staysOpen && entry.coveredAs !== null) {
        lifts.push({ kind: 'uncovered', path, detail: inodeOf(place) })
        Object.assign(entry, { coveredAs: null, openSince: performance.now() })
      } else if (needsCover && entry.coveredAs !== identityAt(path))
        due.push({ entry, identity: identityAt(path), writer })
    }
    if (lifts.length + due.length === 0) return

    await this.#options.apply([...lifts, ...this.#measuresFor(due.map(({ entry }) => entry.copy))])
    for (const { entry, identity, writer } of due) {
      Object.assign(entry, { coveredAs: identity, openSince: null, waitedMs: 0 })
      // A running job could write the real file until this moment.
      if (writer !== 'user') this.#sync(entry.copy, writer, false)
    }
  }

  #discover(): void {
    const { guards, folder, isHidden, wasBusyAt } = this.#options
    this.#hasNewGuards = false
    const knownGitFolders = new Set(this.#separateGitFolders)
    for (const guard of guards()) {
      const part = partGuardedBy(guard)
      const place = part && !isHidden(part.path) && placeOf(part.path)
      if (!part || !place) continue
      const known = this.#entries.get(place)
      if (known && known.copy.part.path !== part.path) {
        known.copy.markOutdated()
        // A cover moves with its folder, unless the move came just before it was laid.
        known.coveredAs &&= 'moved'
      }
      if (known) known.copy.part = part
      if (known || (isHuskyHooks(part.path) && !(folder?.canCover && prepareForHusky(part)))) continue

      // A folder that is moved into place keeps the times of its files, so its own time counts too.
      const way = [...foldersBetween(part.within, part.path), part.path].slice(
        isHuskyHooks(part.path) ? -1 : 0,
      )
      // The first worktree of the user's bare clone brings in files that are mostly the user's, so they stay.
      const { gitFolder } = guard
      const isUsers =
        !!gitFolder && !knownGitFolders.has(gitFolder) && !wasBusyAt(lstatOf(gitFolder)?.birthtimeMs ?? 0)
      if (gitFolder) this.#separateGitFolders.add(gitFolder)
      if (isUsers && guard.content && wasBusyAt(guard.changedAt)) this.#options.report([part.path])
      const isOpen =
        !isUsers && [guard.changedAt, ...way.map((each) => lstatOf(each)?.ctimeMs ?? 0)].some(wasBusyAt)
      if (!isOpen && lstatOf(part.path)?.isSymbolicLink()) continue
      const isNew = isOpen && wasBusyAt(lstatOf(part.gitFolder)?.birthtimeMs ?? 0)
      const copy = new PrivateCopy(part, {
        ...this.#options,
        place,
        isNew,
        holdsOnlyAdditions: !folder?.canCover,
        copy: this.#placeCopy(part, place),
      })
      const openSince = isOpen ? performance.now() : null
      this.#entries.set(place, {
        copy,
        coveredAs: null,
        openSince,
        waitedMs: 0,
        missingSince: null,
        isUnread: wasBusyAt(guard.changedAt),
      })
    }
  }

  /** Git replaces a config by a rename, and follows a link to do so. So a link to the copy covers a config. */
  #placeCopy({ path }: Part, place: string): string | null {
    const { folder } = this.#options
    if (!folder || !canHaveCopy(path)) return null
    if (!folder.canCover) return basename(path) === 'config' ? join(folder.source, inodeOf(place)) : null
    const name = newId(basename(path))
    try {
      if (isConfig(path)) symlinkSync(join(folder.target, name), join(folder.source, `${name}.link`))
      return join(folder.source, name)
    } catch {
      // The part is then read-only.
      return null
    }
  }

  #isMissing(place: string, entry: Entry, { hasRun }: Look): boolean {
    const { path } = entry.copy.part
    const isInPlace = placeOf(path) === place
    entry.missingSince = isInPlace && lstatOf(path) ? null : (entry.missingSince ?? performance.now())
    if (entry.missingSince === null) return false
    const isGone =
      !hasRun || entry.openSince !== null || performance.now() - entry.missingSince > MISSING_FOR_MS
    if (isGone) {
      this.#entries.delete(place)
      this.#hasNewGuards = true
    }
    return true
  }

  /** Whether it belongs to a repository of the sandbox's own that is being removed, or has half been. */
  #staysOpen({ copy }: Entry, { removals, occasion }: Look): boolean {
    const { path, gitFolder } = copy.part
    if (!copy.options.isNew) return false
    const isNamed = removals.some((start) => `${dirname(path)}/`.startsWith(start))
    return isNamed || (occasion !== 'last' && !stampOf(join(gitFolder, 'HEAD')) && !!stampOf(gitFolder))
  }

  #isDue(entry: Entry, { occasion }: Look): boolean {
    const { copy, openSince } = entry
    if (occasion === 'end' || occasion === 'last' || !copy.options.isNew) return true
    const age = performance.now() - (openSince ?? 0)
    if (age <= OPEN_FOR_MS.withSomethingToHold) return false
    const config = join(copy.part.gitFolder, 'config')
    const address = addressAwaitingServer(configFormat.read(config) ?? new Map())
    if (address && age < OPEN_FOR_MS.waitingClone) entry.waitedMs = age
    if (age - entry.waitedMs > OPEN_FOR_MS.otherwise) return true
    return copy.hasSomethingToHold(copy.part.path === config ? address : null)
  }

  #sync(copy: PrivateCopy, writer: Writer, renews: boolean): void {
    const { path } = copy.part
    try {
      const source = writer === 'client' ? this.#copyLinkedFrom(path) : undefined
      if (copy.sync(writer, { renews: renews || !!source, source }).length > 0) this.#options.report([path])
    } catch {
      if (writer !== 'user') this.#options.report([path])
    }
  }

  /** `cp -r` of a repository copies the link that covers its config. The new config is what that leads to. */
  #copyLinkedFrom(path: string): string | undefined {
    const { folder } = this.#options
    try {
      const target = lstatOf(path)?.isSymbolicLink() ? readlinkSync(path) : ''
      return dirname(target) === folder?.target ? join(folder.source, basename(target)) : undefined
    } catch {
      return undefined
    }
  }

  #measuresFor(copies: readonly PrivateCopy[]): Measure[] {
    // A pin could not be lifted again without uncovering all that lies below it.
    const pinned = copies.filter(({ options }) => !options.isNew).map(({ part }) => part)
    const pins = measuresFor(pinned.map((part) => ({ ...part, kind: 'read-only' })))
    return [
      ...pins.filter(({ kind }) => kind === 'pinned'),
      ...copies.map(({ part: { path }, options: { copy }, hasCopy }): Measure => {
        if (!copy || !hasCopy) return { kind: 'read-only', path }
        const source = join(
          this.#options.folder?.target ?? '',
          basename(copy) + (isConfig(path) ? '.link' : ''),
        )
        return { kind: 'covered', path, detail: source }
      }),
    ]
  }
}

function isConfig(path: string): boolean {
  return basename(path).startsWith('config')
}

/** Changes when the file is replaced, which detaches its cover. */
function identityAt(path: string): string {
  const stats = lstatOf(path)
  return stats?.birthtimeMs ? identityOf(stats) : stampOf(path)
}

/** Only what exists can be covered, so the folder is made, empty. Tells whether it is there. */
function prepareForHusky({ path, gitFolder }: Part): boolean {
  try {
    if (lstatOf(gitFolder)) makeFolder(path)
  } catch {
    // Husky's install then fails on a read-only folder.
  }
  return lstatOf(path) !== undefined
}
