// Tells the file tools which files run in place of a link that executes later, or by way of a `.git` file.
// Either can be in any folder, so this has the writable folders surveyed as a sandbox does.

import { setImmediate as nextTurn } from 'node:timers/promises'
import { doNothing } from '../../lib/diagnostics.ts'
import type { Watches } from '../../lib/watch.ts'
import type { Folder, Places } from '../../model/confinement.ts'
import { isInside, type Paths } from '../host/paths.ts'
import { HooksPaths } from './git-layout.ts'
import { codeInGitFolder, foldersBetween, linkedCodeIn } from './guards.ts'
import type { Linked } from './links.ts'
import { fixedPaths } from './places.ts'
import { SURVEY_LIMITS, type Survey } from './survey.ts'
import type { SurveyedFolder } from './surveyed-folder.ts'
import { Surveys } from './surveys.ts'

const KEEP_UNUSED_MS = 15 * 60_000
/** On macOS a survey follows no changes, so it is made again. */
const KEEP_UNFOLLOWED_MS = 60_000

export class LinkedCode {
  readonly #paths: Paths
  readonly #isFollowing: boolean
  readonly #surveys: Surveys
  readonly #hooksPaths: HooksPaths
  readonly #held = new Map<string, { survey: Survey; expiry: NodeJS.Timeout }>()
  /** Lasts for one turn of the event loop: a move asks about every file, and the next call must see a new link. */
  #known: { projects: string[]; gitCode: string[]; linked: Map<string, Linked> } | null = null

  constructor(paths: Paths, watches: Watches) {
    this.#paths = paths
    this.#isFollowing = paths.platform !== 'darwin'
    this.#hooksPaths = new HooksPaths(paths.home)
    this.#surveys = new Surveys({
      home: paths.home,
      platform: paths.platform,
      // The sandboxes' surveys report on the same folders, and a failure here refuses the call with its cause.
      health: { report: doNothing },
      watches: this.#isFollowing ? watches : null,
      limits: SURVEY_LIMITS,
    })
  }

  /** The same places, in which the target of such a link executes later too. */
  extend(places: Places): Places {
    return {
      ...places,
      natureOf: (path, folders, ownTmp) => {
        const nature = places.natureOf(path, folders, ownTmp)
        return nature === 'plain' && this.#isLinked(path, folders) ? 'executes-later' : nature
      },
    }
  }

  /** Call before a change is planned. Throws if a folder is too large to search. */
  async catchUp(folders: readonly Folder[]): Promise<void> {
    // After a whole turn of the event loop, every change that was made before the call has been heard of.
    await nextTurn().then(() => nextTurn())
    const surveys = folders.filter(({ access }) => access === 'write').map(({ path }) => this.#surveyOf(path))
    await Promise.all(surveys.map((survey) => survey.catchUp(survey.root)))
    this.#known = null
  }

  close(): void {
    for (const root of this.#held.keys()) this.#release(root)
  }

  #isLinked(path: string, folders: readonly Folder[]): boolean {
    if (!this.#known) {
      this.#known = {
        projects: this.#projectsWithLinks(),
        gitCode: this.#codeInSeparateGitFolders(),
        linked: new Map(),
      }
      setImmediate(() => {
        this.#known = null
      })
    }
    const { projects, gitCode, linked } = this.#known
    if (gitCode.some((each) => isInside(path, each))) return true
    // The folders above the path are looked at directly, in case a survey lags.
    const above = folders.flatMap(({ path: root }) =>
      root !== path && isInside(path, root) ? [root, ...foldersBetween(root, path)] : [],
    )
    return [...above, ...projects].some((project) => {
      const found = linked.get(project) ?? linkedCodeIn(project, this.#hooksPaths)
      linked.set(project, found)
      // A folder that was allowed by name inside a target is meant to be written.
      const guards = (target: string): boolean =>
        isInside(path, target) &&
        !folders.some((folder) => isInside(path, folder.path) && isInside(folder.path, target))
      return found.links.includes(path) || found.targets.some(guards)
    })
  }

  #guardedFolders(): SurveyedFolder[] {
    return [...this.#held.values()].flatMap(({ survey }) => [...survey.guarded])
  }

  #projectsWithLinks(): string[] {
    return this.#guardedFolders()
      .filter(({ guards }) => guards.some(({ isLink }) => isLink))
      .map(({ path }) => path)
  }

  /** Also what is not there yet, such as a `commondir`. */
  #codeInSeparateGitFolders(): string[] {
    const guards = this.#guardedFolders().flatMap((folder) => folder.guards)
    const gitFolders = new Set(guards.flatMap(({ gitFolder }) => gitFolder ?? []))
    return [...gitFolders].flatMap((folder) => codeInGitFolder(folder, folder).map(({ path }) => path))
  }

  #surveyOf(root: string): Survey {
    if (this.#held.get(root)?.survey.failure) this.#release(root)
    const held = this.#held.get(root) ?? {
      survey: this.#surveys.hold(
        { path: root, access: 'write', hide: [] },
        'project',
        fixedPaths(this.#paths),
      ),
      expiry: setTimeout(
        () => this.#release(root),
        this.#isFollowing ? KEEP_UNUSED_MS : KEEP_UNFOLLOWED_MS,
      ).unref(),
    }
    if (this.#isFollowing) held.expiry.refresh()
    this.#held.set(root, held)
    return held.survey
  }

  #release(root: string): void {
    const held = this.#held.get(root)
    if (!held) return
    clearTimeout(held.expiry)
    this.#held.delete(root)
    this.#surveys.release(held.survey)
  }
}
