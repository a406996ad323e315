// Main's side of the contract with the window. Nothing is computed while no window is looking.

import type {
  CommandName,
  OutputOf,
  ParsedInputOf,
  RecordedName,
  Snapshot,
  State,
  WindowEvent,
} from '../../../preload/contract/contract.ts'
import { Signal } from '../../lib/signal.ts'
import type { AuditEntry, Outcome } from '../audit/entry.ts'

/** The first change goes out at once, and those that follow at most this often. */
const FLUSH_EVERY_MS = 30

/** Who acted, for the audit log. */
export const IN_WINDOW = 'the user, in the window'

/** What a command will do, with the event that records it. Its kind is `user` unless it names another. */
export interface Change<Output> extends Partial<Pick<AuditEntry, 'kind' | 'client' | 'detail'>> {
  summary: string
  /** A command that can loosen only tightens with this input. */
  onlyTightens?: boolean
  run(outcome: Outcome): Output | Promise<Output>
}

type Planned<Output> = Change<Output> | (undefined extends Output ? null : never)

export class View {
  /** The window has closed or reloaded: whatever it was watching can stop. */
  readonly detached = new Signal()
  readonly handlers = new Map<string, (input: never, by: string) => unknown>()
  readonly #slices = new Map<keyof State, () => unknown>()
  readonly #stale = new Set<keyof State>()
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

  /** @param handler Is told who gave the command, in words for the audit log. */
  handle<Name extends Exclude<CommandName, RecordedName>>(
    name: Name,
    handler: (input: ParsedInputOf<Name>, by: string) => OutputOf<Name> | Promise<OutputOf<Name>>,
  ): void {
    this.handlers.set(name, handler)
  }

  /** @param planner Has no effects. For a command with no result, it gives null if there is nothing to do. */
  plan<Name extends RecordedName>(
    name: Name,
    planner: (input: ParsedInputOf<Name>) => Planned<OutputOf<Name>> | Promise<Planned<OutputOf<Name>>>,
  ): void {
    this.handlers.set(name, planner)
  }

  attach(deliver: (event: WindowEvent) => void): Snapshot {
    this.#deliver = deliver
    return { sequence: this.#sequence, state: this.#read(this.#slices.keys()) as State }
  }

  detach(): void {
    this.#deliver = null
    this.detached.emit()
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
