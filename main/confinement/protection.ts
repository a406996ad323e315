// Keeps one sandbox's guards in step with its surveys, and notices what slips past them.
import { folderOf } from '../settings/folders.ts'
import type { Folder } from './confinement.ts'
import { foldersBetween, type Guard } from './guards.ts'
import type { Survey, Visit } from './survey.ts'

/** The file system's clock runs behind the one that main reads. */
const CLOCK_LAG_MS = 10
/** The look takes as long as a short command, so a burst of commands shares one. */
const LOOK_FOR_SOCKETS_EVERY_MS = 1000

export interface Measure {
  kind: Guard['kind'] | 'pinned'
  path: string
}

export interface ProtectionOptions {
  surveys: readonly Survey[]
  /** Every folder that the sandbox shows from the machine. */
  folders: readonly Folder[]
  apply(measures: Measure[]): Promise<void>
  newSockets(): Measure[]
  /** Files that execute later, which appeared or changed while this sandbox could have written them. */
  report(paths: string[]): void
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
  #known = new Map<string, Known>()
  #work: Promise<void> = Promise.resolve()
  #isBehind = true
  #firstBusyAt = Number.POSITIVE_INFINITY
  #lastBusyAt = 0
  #socketsSeenAt = performance.now()

  constructor(options: ProtectionOptions) {
    this.#options = options
  }

  setBusy(isBusy: boolean): void {
    this.#firstBusyAt = Math.min(this.#firstBusyAt, Date.now() - CLOCK_LAG_MS)
    this.#lastBusyAt = isBusy ? Number.POSITIVE_INFINITY : Date.now() + 1
  }

  /** For when a survey has changed. */
  follow(): Promise<void> {
    this.#isBehind = true
    return this.#update(false)
  }

  async prepare(cwd: string): Promise<void> {
    for (const survey of this.#options.surveys) await survey.catchUp(cwd)
    this.#closeNewSockets()
    await (this.#isBehind ? this.#update(true) : this.#work)
  }

  /** Only while nothing runs inside: a socket could otherwise be the sandbox's own. */
  #closeNewSockets(): void {
    const isBusy = this.#lastBusyAt === Number.POSITIVE_INFINITY
    if (isBusy || performance.now() - this.#socketsSeenAt < LOOK_FOR_SOCKETS_EVERY_MS) return
    this.#socketsSeenAt = performance.now()
    const measures = this.#options.newSockets()
    if (measures.length > 0) this.#work = this.#work.then(() => this.#options.apply(measures))
  }

  /** Once one fails, so does every later one. */
  #update(isForCommand: boolean): Promise<void> {
    this.#work = this.#work.then(async () => {
      const measures = this.#isBehind ? this.#compare(isForCommand) : []
      if (measures.length > 0) await this.#options.apply(measures)
    })
    return this.#work
  }

  #compare(isForCommand: boolean): Measure[] {
    const known = new Map<string, Known>()
    const due: Guard[] = []
    const slipped: string[] = []
    this.#isBehind = false
    for (const [guard, visit] of this.#guards()) {
      const key = `${guard.kind} ${guard.path}`
      if (known.has(key)) continue
      const last = this.#known.get(key)
      const before = last?.place === visit.identity ? last : undefined
      // Only the user can change what is mounted read-only.
      const couldBeOurs = guard.kind === 'read-only' && !before?.isApplied && this.#wasBusyAt(guard.changedAt)
      if (couldBeOurs && guard.content && guard.content !== before?.content) slipped.push(guard.path)

      // A command gets to finish what it is making, and a repository that it made stays its to set up or remove.
      const isOwnRepository = couldBeOurs && this.#wasBusyAt(guard.repositoryBornAt)
      const waits = couldBeOurs && !isOwnRepository && !isForCommand
      const isApplied = !guard.isLink && !isOwnRepository && !waits
      if (isApplied && !(before?.isApplied && before.identity === guard.identity)) due.push(guard)
      this.#isBehind ||= waits
      known.set(key, { identity: guard.identity, content: guard.content, place: visit.identity, isApplied })
    }
    this.#known = known
    if (slipped.length > 0) this.#options.report(slipped)
    return measuresFor(due)
  }

  *#guards(): Generator<[Guard, Visit]> {
    const { surveys, folders } = this.#options
    for (const survey of surveys)
      for (const visit of survey.visits.values())
        for (const guard of visit.guards) {
          const nearest = folderOf(guard.path, folders)
          if (nearest && (guard.kind === 'hidden' || nearest.access === 'write')) yield [guard, visit]
        }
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
