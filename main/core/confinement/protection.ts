// Keeps the protected files of one running sandbox protected while its folders change.
//
// A sandbox can write its allowed folders, but some files in them must stay hidden, such as `.env`, or
// read-only, such as `.envrc`, which the user's shell runs later. A survey (survey.ts) watches one folder and
// lists a guard for each such file. This class turns guards into measures, which are the mounts that the
// sandbox lays over those files. It also pins the folders above each file, so that they cannot be renamed.
// A mount needs a file that exists, and is lost when the user replaces that file, so the guards are compared
// again before each command and whenever a survey changes. A file that a command may have written before its
// mount was there is reported to the user. If a survey fails or its folder is replaced, the sandbox is ended.
// Git's config and hooks get private copies instead, which held/private-copies.ts looks after.

import { expected } from '../../lib/diagnostics.ts'
import type { Folder } from '../../model/confinement.ts'
import { folderOf } from '../host/paths.ts'
import { blocksAny, remainderOf, unapprovedContentOf } from './changeable.ts'
import { foldersBetween, type Guard, type WantedGuard } from './guards.ts'
import type { Survey, SurveyChange } from './survey.ts'

/** The file system's clock runs behind the one that main reads. */
export const CLOCK_LAG_MS = 10
/** The look takes as long as a short command, so a burst of commands shares one. */
const LOOK_FOR_SOCKETS_EVERY_MS = 1000
/** While something runs, and once after it, the surveys look for what no watch reports. */
const LOOK_AROUND_EVERY_MS = 500

export interface Measure {
  kind: Guard['kind'] | 'pinned' | 'covered' | 'uncovered'
  path: string
  /** To cover it, the cover's path in the sandbox. To uncover it, the inode of its folder. */
  detail?: string
}

export interface ProtectionOptions {
  surveys: readonly Survey[]
  /** Every folder that the sandbox shows from the machine. */
  folders: readonly Folder[]
  /** Protected files that the user has let this sandbox change. A change to one is not reported. */
  changeable: readonly string[]
  apply(measures: Measure[]): Promise<void>
  newSockets(): Measure[]
  /** Whether a private copy takes the place of this guard. */
  isCovered(guard: Guard): boolean
  /** Files that execute later, which appeared or changed while this sandbox could have written them. */
  report(paths: string[]): void
  /** Credential stores that came to be while this sandbox could have made them. */
  reportStores(paths: string[]): void
  /** Ends the sandbox, whose guards can no longer be kept up. `cause` names the folder. */
  end(cause: string, wasBusy: boolean): void
}

interface Known {
  identity: string
  content: string
  /** The identity of the folder that it was found in. */
  place: string
  isApplied: boolean
}

export class Protection {
  readonly #options: ProtectionOptions
  /** What each survey's root was when the sandbox was built. */
  readonly #identities: (string | undefined)[]
  #known = new Map<string, Known>()
  /** Guards by hide pattern that wait to be applied. They can be many, so only those that are new are handled. */
  #newlyHidden: Guard[][]
  #lookTimer: NodeJS.Timeout | null = null
  #hasEnded = false
  #work: Promise<void> = Promise.resolve()
  #isBehind = true
  #firstBusyAt = Number.POSITIVE_INFINITY
  #lastBusyAt = 0
  #socketsSeenAt = performance.now()

  constructor(options: ProtectionOptions) {
    this.#options = options
    this.#identities = options.surveys.map(({ identity }) => identity)
    this.#newlyHidden = options.surveys.map(({ hiddenByPattern }) => hiddenByPattern)
  }

  /** Whether a folder has been moved, removed or replaced. The sandbox still shows the old one, unguarded. */
  get isOutdated(): boolean {
    return this.#replaced() !== undefined
  }

  setBusy(isBusy: boolean): void {
    this.#firstBusyAt = Math.min(this.#firstBusyAt, Date.now() - CLOCK_LAG_MS)
    this.#lastBusyAt = isBusy ? Number.POSITIVE_INFINITY : Date.now() + 1
    if (isBusy) this.#lookAroundSoon()
  }

  /** For when a survey has changed. */
  follow({ hidden, hasOtherGuards }: SurveyChange): Promise<void> {
    this.#isBehind ||= hasOtherGuards
    this.#newlyHidden.push(hidden)
    this.#endIfUnguarded()
    return this.#update(false)
  }

  /** For when the sandbox has ended. */
  close(): void {
    this.#hasEnded = true
  }

  async prepare(cwd: string): Promise<void> {
    for (const survey of this.#options.surveys) await survey.catchUp(cwd)
    if (this.isOutdated) return
    this.#closeNewSockets()
    await (this.#isBehind ? this.#update(true) : this.#work)
  }

  /** The guards of what the sandbox could otherwise write or read. */
  get guards(): Iterable<Guard> {
    return this.#guards().map(([guard]) => guard)
  }

  get #isBusy(): boolean {
    return this.#lastBusyAt === Number.POSITIVE_INFINITY
  }

  #replaced(): Survey | undefined {
    return this.#options.surveys.find(({ identity }, index) => identity !== this.#identities[index])
  }

  #endIfUnguarded(): void {
    const survey = this.#options.surveys.find(({ failure }) => failure) ?? this.#replaced()
    if (!survey || this.#hasEnded) return
    this.#hasEnded = true
    const cause = survey.failure?.message ?? `${survey.root} was moved, removed or replaced.`
    this.#options.end(cause, this.#isBusy)
  }

  #lookAroundSoon(): void {
    this.#lookTimer ??= setTimeout(() => {
      this.#lookTimer = null
      if (this.#hasEnded) return
      for (const survey of this.#options.surveys)
        survey.lookAround().catch(expected('A failure comes back through `follow`'))
      if (this.#isBusy) this.#lookAroundSoon()
    }, LOOK_AROUND_EVERY_MS).unref()
  }

  /** Only while nothing runs inside: a socket could otherwise be the sandbox's own. */
  #closeNewSockets(): void {
    if (this.#isBusy || performance.now() - this.#socketsSeenAt < LOOK_FOR_SOCKETS_EVERY_MS) return
    this.#socketsSeenAt = performance.now()
    const measures = this.#options.newSockets()
    if (measures.length > 0) this.#work = this.#work.then(() => this.#options.apply(measures))
  }

  /** Once one fails, so does every later one. */
  #update(isForCommand: boolean): Promise<void> {
    this.#work = this.#work.then(async () => {
      const hidden = this.#newlyHidden.splice(0).flat()
      const measures = measuresFor([
        ...hidden.filter((guard) => !guard.isLink && this.#isShown(guard)),
        ...(this.#isBehind ? this.#compare(isForCommand) : []),
      ])
      if (measures.length > 0) await this.#options.apply(measures)
    })
    return this.#work
  }

  /** Gives the guards that are due, leaving aside those by hide pattern. */
  #compare(isForCommand: boolean): WantedGuard[] {
    const { changeable } = this.#options
    const known = new Map<string, Known>()
    const due: WantedGuard[] = []
    const changedFiles: string[] = []
    const newStores: string[] = []
    this.#isBehind = false
    for (const [guard, place, survey] of this.#guards()) {
      const key = `${guard.kind} ${guard.path}`
      if (known.has(key) || this.#options.isCovered(guard)) continue
      const last = this.#known.get(key)
      const before = last?.place === place ? last : undefined
      // Only the user can change what is mounted read-only.
      const couldBeOurs = guard.kind === 'read-only' && !before?.isApplied && this.#wasBusyAt(guard.changedAt)
      const content = unapprovedContentOf(guard, changeable)
      if (couldBeOurs && content && content !== before?.content) changedFiles.push(guard.path)
      // What does not exist cannot be mounted over, so a command can make a store such as ~/.aws.
      const isNewStore = guard.kind === 'hidden' && !last && survey.isFixed(guard.path)
      if (isNewStore && this.#wasBusyAt(guard.changedAt) && this.#isWritable(guard))
        newStores.push(guard.path)

      // A command gets to finish what it is making, and a repository that it made stays its to set up or remove.
      const isOwnRepository = couldBeOurs && this.#wasBusyAt(guard.repositoryBornAt)
      const waits = couldBeOurs && !isOwnRepository && !isForCommand
      const isDue = !guard.isLink && !isOwnRepository && !waits
      if (isDue && !(before?.isApplied && before.identity === guard.identity))
        due.push(...remainderOf(guard, changeable))
      const isApplied = isDue && !blocksAny(guard, changeable)
      this.#isBehind ||= waits
      known.set(key, { identity: guard.identity, content, place, isApplied })
    }
    this.#known = known
    if (changedFiles.length > 0) this.#options.report(changedFiles)
    if (newStores.length > 0) this.#options.reportStores(newStores)
    return due
  }

  /** Each with the identity of the folder that it was found in. */
  *#guards(): Generator<[Guard, string, Survey]> {
    for (const survey of this.#options.surveys)
      for (const { guards, identity } of survey.guarded)
        for (const guard of guards)
          if (guard.kind === 'hidden' ? this.#isShown(guard) : this.#isWritable(guard))
            yield [guard, identity, survey]
  }

  #isShown({ path }: Guard): boolean {
    return folderOf(path, this.#options.folders) !== undefined
  }

  #isWritable({ path }: Guard): boolean {
    return folderOf(path, this.#options.folders)?.access === 'write'
  }

  #wasBusyAt(time: number): boolean {
    return time >= this.#firstBusyAt && time <= this.#lastBusyAt
  }
}

/** Outer paths first, so that no mount covers one made before it. */
export function measuresFor(guards: readonly Pick<Guard, 'kind' | 'path' | 'within'>[]): Measure[] {
  const pinned = new Set(guards.flatMap(({ within, path }) => foldersBetween(within, path)))
  const pins = [...pinned].map((path): Measure => ({ kind: 'pinned', path }))
  return [...pins, ...guards.map(({ kind, path }) => ({ kind, path }))].sort(
    (a, b) => a.path.length - b.path.length,
  )
}
