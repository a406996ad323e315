// Main's handle on one screen in the worker. Once closed, it answers from a copy, so the worker can end.
import type { Frame } from '../../../preload/contract/activity.ts'
import type { WorkerLink } from '../../lib/worker-link.ts'
import type { Parsed, Rendering } from './screen.ts'
import type { LastScreen, ScreenApi } from './screen-worker.entry.ts'

const LOST: LastScreen = {
  rendering: { rows: [], scrollback: [], cursor: { row: 1, col: 1 } },
  frame: { drawing: '', cols: 80, rows: 24 },
  whole: '',
  sinceMark: '',
}

export class ScreenLink {
  readonly #id: string
  readonly #worker: WorkerLink<ScreenApi>
  #release: (() => void) | undefined
  #last: Promise<LastScreen> | null = null

  constructor(id: string, worker: WorkerLink<ScreenApi>) {
    this.#id = id
    this.#worker = worker
  }

  open(cols: number, rows: number): Promise<void> {
    this.#release = this.#worker.hold()
    return this.#worker.call('open', this.#id, cols, rows)
  }

  write(bytes: Uint8Array): Promise<Parsed> {
    return this.#worker.call('write', this.#id, bytes)
  }

  async resize(cols: number, rows: number): Promise<void> {
    if (!this.#last) await this.#worker.call('resize', this.#id, cols, rows)
  }

  async mark(typed: string): Promise<void> {
    if (!this.#last) await this.#worker.call('mark', this.#id, typed)
  }

  async render(scrollbackLines: number): Promise<Rendering> {
    if (!this.#last) return this.#worker.call('render', this.#id, scrollbackLines)
    const { rendering } = await this.#last
    return {
      ...rendering,
      scrollback: scrollbackLines > 0 ? rendering.scrollback.slice(-scrollbackLines) : [],
    }
  }

  async searchable(sinceMark: boolean): Promise<string> {
    if (!this.#last) return this.#worker.call('searchable', this.#id, sinceMark)
    return (await this.#last)[sinceMark ? 'sinceMark' : 'whole']
  }

  async frame(): Promise<Frame> {
    return this.#last ? (await this.#last).frame : this.#worker.call('frame', this.#id)
  }

  async reportingModes(): Promise<string> {
    return this.#last ? '' : this.#worker.call('reportingModes', this.#id)
  }

  async close(): Promise<void> {
    this.#last = this.#worker.call('close', this.#id).catch(() => LOST)
    await this.#last
    this.#release?.()
  }
}
