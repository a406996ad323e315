// Main's side of the contract with the window. Nothing is computed while no window is looking.
import { z } from 'zod'
import {
  type CommandName,
  commands,
  type OutputOf,
  type ParsedInputOf,
  type Reply,
  type Snapshot,
  type State,
  type WindowEvent,
} from '../../../preload/contract/contract.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import { Repeats } from './repeats.ts'

/** The first change goes out at once, and those that follow at most this often. */
const FLUSH_EVERY_MS = 30

/** Who acted, for the audit log. */
export const IN_WINDOW = 'the user, in the window'

export class View {
  /** The window has closed or reloaded: whatever it was watching can stop. */
  readonly detached = new Signal()
  readonly #slices = new Map<keyof State, () => unknown>()
  readonly #handlers = new Map<string, (input: never) => unknown>()
  readonly #stale = new Set<keyof State>()
  readonly #repeats = new Repeats()
  #deliver: ((event: WindowEvent) => void) | null = null
  #sequence = 0
  #flushedAt = 0

  /** Publishes a slice of the state, read again whenever one of `changes` fires. */
  slice<Key extends keyof State>(
    key: Key,
    read: () => State[Key],
    changes: readonly Pick<Signal<unknown>, 'on'>[] = [],
  ): void {
    this.#slices.set(key, read)
    for (const signal of changes) signal.on(() => this.#markStale(key))
    this.#markStale(key)
  }

  handle<Name extends CommandName>(
    name: Name,
    handler: (input: ParsedInputOf<Name>) => OutputOf<Name> | Promise<OutputOf<Name>>,
  ): void {
    this.#handlers.set(name, handler)
  }

  attach(deliver: (event: WindowEvent) => void): Snapshot {
    this.#deliver = deliver
    return { sequence: this.#sequence, state: this.#read(this.#slices.keys()) as State }
  }

  detach(): void {
    this.#deliver = null
    this.detached.emit()
  }

  async dispatch(name: unknown, input: unknown): Promise<Reply<unknown>> {
    try {
      const handler = typeof name === 'string' ? this.#handlers.get(name) : undefined
      if (!handler) throw new Failure('not_found', `There is no command ${String(name)}.`)
      const parsed = commands[name as CommandName].input.safeParse(input)
      if (!parsed.success) throw new Failure('invalid_input', z.prettifyError(parsed.error))
      const act = (): unknown => handler(parsed.data as never)
      return { ok: true, value: await this.#repeats.run(name as CommandName, parsed.data, act) }
    } catch (error) {
      const { code, message } = toFailure(error)
      return { ok: false, code, message }
    }
  }

  #read(keys: Iterable<keyof State>): Partial<State> {
    return Object.fromEntries([...keys].map((key) => [key, this.#slices.get(key)?.()]))
  }

  #markStale(key: keyof State): void {
    if (!this.#deliver) return
    if (this.#stale.size === 0) {
      setTimeout(() => this.#flush(), Math.max(0, this.#flushedAt + FLUSH_EVERY_MS - performance.now()))
    }
    this.#stale.add(key)
  }

  #flush(): void {
    const keys = [...this.#stale]
    this.#stale.clear()
    this.#flushedAt = performance.now()
    this.#deliver?.({ sequence: ++this.#sequence, changes: this.#read(keys) })
  }
}
