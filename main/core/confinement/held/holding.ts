// Decides when a sandbox's private copies are looked at: before and after each command, and while one runs.
import { basename, join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import { expected, logged } from '../../../lib/diagnostics.ts'
import type { Unsubscribe } from '../../../lib/signal.ts'
import type { Recorder } from '../../audit/entry.ts'
import { abbreviateHome } from '../../host/paths.ts'
import type { Child, SpawnOrder } from '../../processes/processes.ts'
import { type Guard, lstatOf } from '../guards.ts'
import { CLOCK_LAG_MS, type Protection } from '../protection.ts'
import type { Survey } from '../survey.ts'
import { type CopiesOptions, type Look, PrivateCopies } from './private-copies.ts'
import { pathsToRemove } from './removal.ts'

const LOOK_EVERY_MS = 250
const MOST_SPANS = 1000
const MOST_NAMED = 8
const SUMMARIES = { copied: 'Copied from the sandbox', held: 'Held for review' }
const ENDS_SANDBOX = expected('A cover that cannot be laid ends the sandbox')

export interface HoldingOptions
  extends Pick<CopiesOptions, 'owner' | 'held' | 'folder' | 'apply' | 'report'> {
  home: string
  audit: Pick<Recorder, 'note'>
  surveys: readonly Survey[]
  protection: Pick<Protection, 'guards'>
}

export class Holding {
  readonly #options: HoldingOptions
  readonly #copies: PrivateCopies
  readonly #stopHearing: Unsubscribe
  /** What each running command says it will remove. */
  readonly #running = new Set<{ removals: string[] }>()
  /** When the latest commands ran, by the clock of the file system. */
  #spans: { from: number; to: number }[] = []
  readonly #queue = pLimit(1)
  #timer: NodeJS.Timeout | null = null
  #hasEnded = false

  constructor(options: HoldingOptions) {
    const { home, audit, surveys, protection } = options
    this.#options = options
    this.#copies = new PrivateCopies({
      ...options,
      guards: () => protection.guards,
      wasBusyAt: (time) => this.#spans.some(({ from, to }) => time >= from && time <= to),
      isHidden: (path) => surveys.some((survey) => survey.hides(path, !!lstatOf(path)?.isDirectory())),
      tell(what, path, names) {
        if (names.length === 0) return
        const summary = `${SUMMARIES[what]}: ${describeItems(abbreviateHome(path, home), names)}`
        audit.note({ kind: 'system', summary, detail: { owner: options.owner, path } })
      },
    })
    this.#stopHearing = options.held.changed.on(({ owner, place }) => {
      if (owner !== options.owner) return
      this.#copies.all.find((copy) => copy.options.place === place)?.markOutdated()
      this.#copies.noteNewGuards()
    })
  }

  /** Whether a private copy takes the place of this guard. */
  covers(guard: Guard): boolean {
    return this.#copies.covers(guard)
  }

  /** For when a survey has changed. A replaced file is open to running jobs until this has covered it. */
  follow(): void {
    this.#copies.noteNewGuards()
    this.#look('meanwhile').catch(ENDS_SANDBOX)
  }

  prepare(cwd: string): Promise<void> {
    return this.#look('command', cwd)
  }

  /** Starts a command whose end is announced only when its changes have been copied or held. */
  async run({ label, cwd }: SpawnOrder, start: () => Promise<Child>): Promise<Child> {
    const startedAt = performance.now()
    const command = { removals: pathsToRemove(label, cwd, this.#options.home) }
    const span = { from: Date.now() - CLOCK_LAG_MS, to: Number.POSITIVE_INFINITY }
    if (this.#spans.push(span) > 2 * MOST_SPANS)
      this.#spans = this.#spans.filter(
        ({ to }, index) => index > MOST_SPANS || to === Number.POSITIVE_INFINITY,
      )
    this.#running.add(command)
    this.#lookSoon()
    const settle = async (): Promise<void> => {
      // The system has queued the events of the command's writes, and one turn of the event loop hears them.
      await nextTurn()
      await Promise.allSettled(this.#options.surveys.map((survey) => survey.catchUp(cwd)))
      command.removals = []
      await this.#look('end').catch(ENDS_SANDBOX)
    }
    const child = await (command.removals.length > 0 ? this.prepare(cwd).then(start) : start()).catch(
      (error) => {
        span.to = Date.now()
        void settle().then(() => this.#running.delete(command))
        throw error
      },
    )
    let hasEnded = false
    const ended = child.ended.then(async () => {
      hasEnded = true
      span.to = Date.now() + 1
      await settle()
      this.#running.delete(command)
    })
    const exited = child.exited.then((exit) => (hasEnded ? ended : settle()).then(() => exit))
    return { ...child, ended, exited, heldNote: () => this.#noteSince(startedAt) }
  }

  /** For when the sandbox has ended. Nothing is covered from now on. */
  stop(): void {
    this.#hasEnded = true
  }

  async close(): Promise<void> {
    await this.#look('last').catch(logged('Holding changes'))
    this.#stopHearing()
  }

  #lookSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = null
      if (this.#running.size === 0) return
      this.#look('meanwhile').catch(ENDS_SANDBOX)
      this.#lookSoon()
    }, LOOK_EVERY_MS).unref()
  }

  #look(occasion: Look['occasion'], cwd?: string): Promise<void> {
    return this.#queue(() =>
      this.#copies.look({
        occasion: this.#hasEnded ? 'last' : occasion,
        cwd,
        hasRun: this.#running.size > 0,
        removals: [...this.#running].flatMap(({ removals }) => removals),
      }),
    )
  }

  #noteSince(time: number): string | null {
    const { home, folder } = this.#options
    const parts = this.#copies.all.flatMap(({ part: { path }, heldAt, changes }) => {
      const names = [...changes.keys()].filter((name) => (heldAt.get(name) ?? -1) >= time)
      return names.length > 0 ? describeItems(abbreviateHome(path, home), names) : []
    })
    if (parts.length === 0) return null
    const effect = folder?.canCover
      ? "They are in effect in the sandbox now, and reach the user's own git"
      : "Settings are in effect in the sandbox now, and hooks are not. Both reach the user's own git"
    return `Held for the user: ${listOf(parts, '; ')}. ${effect} once the user accepts them under Changes in Drawbridge. Nothing waits for that answer.`
  }
}

/** As in "core.fsmonitor, alias.st in ~/shop/.git/config". */
function describeItems(path: string, names: readonly string[]): string {
  const [first = ''] = names
  if (first === basename(path)) return path
  const isFolder = !basename(path).startsWith('config')
  const shown = names.map((name) => (isFolder ? name : Buffer.from(name, 'latin1').toString()).slice(0, 100))
  return isFolder && names.length === 1 ? join(path, first) : `${listOf(shown, ', ')} in ${path}`
}

function listOf(names: readonly string[], separator: string): string {
  const more = names.length - MOST_NAMED
  return names.slice(0, MOST_NAMED).join(separator) + (more > 0 ? ` and ${more} more` : '')
}
