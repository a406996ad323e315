// The runs of `drawbridge run` that are going on, and those that ended last.
import { abbreviateHome } from '../../core/host/paths.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure } from '../../model/failure.ts'
import { withoutControls } from './cli-link.ts'
import type { Run } from './run.ts'

const MOST_RUNNING = 32
const MOST_ENDED = 16

export class Runs {
  readonly changed = new Signal()
  readonly #runs = new Set<Run>()

  /** Oldest first. */
  all(): Run[] {
    return [...this.#runs]
  }

  running(): Run[] {
    return this.all().filter(({ isRunning }) => isRunning)
  }

  get(id: string): Run {
    const run = this.all().find(({ facts }) => facts.id === id)
    if (!run) throw new Failure('not_found', `There is no run ${id}. \`drawbridge ps\` lists them.`)
    return run
  }

  assertRoom(): void {
    if (this.running().length >= MOST_RUNNING)
      throw new Failure('too_large', `${MOST_RUNNING} runs are going on, which is the limit. End one first.`)
  }

  add(run: Run): void {
    this.#runs.add(run)
    run.changed.on(() => {
      const ended = this.all().filter(({ isRunning }) => !isRunning)
      // Many short runs must not push out the screen of a detached one that nobody has seen yet.
      for (const isDetached of [true, false]) {
        const alike = ended.filter(({ facts }) => facts.isDetached === isDetached)
        alike.sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0))
        for (const old of alike.slice(0, -MOST_ENDED)) this.#runs.delete(old)
      }
      this.changed.emit()
    })
    this.changed.emit()
  }
}

/** What `drawbridge ps --json` prints. */
export function listAsJson(runs: readonly Run[]): string {
  const rows = runs.map((run) => {
    const { id, command, cwd, place, startedAt } = run.view()
    return { id, command, folder: cwd, state: place, started_at: new Date(startedAt).toISOString() }
  })
  return `${JSON.stringify(rows, null, 2)}\n`
}

export function listAsTable(runs: readonly Run[], home: string): string {
  if (runs.length === 0) return 'No runs.\n'
  const rows = runs.map((run) => {
    const { id, command, cwd, place, startedAt } = run.view()
    const minutes = Math.floor((Date.now() - startedAt) / 60_000)
    const time = `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, '0')}`
    return [id, place, time, abbreviateHome(cwd, home), command].map(withoutControls)
  })
  const table = [['ID', 'STATE', 'HOURS', 'FOLDER', 'COMMAND'], ...rows]
  const widthOf = (column: number): number => Math.max(...table.map((row) => row[column]?.length ?? 0))
  const lines = table.map((row) => row.map((cell, column) => cell.padEnd(widthOf(column))).join('  '))
  return lines.map((line) => `${line.trimEnd()}\n`).join('')
}
