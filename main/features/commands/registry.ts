// The jobs, or the terminals, of every client: who may see which, and how many are kept.

import { Signal } from '../../lib/signal.ts'
import { Failure } from '../../model/failure.ts'
import type { Task } from './task.ts'

export interface Limits {
  runningPerClient: number
  running: number
  finishedPerClient: number
  finished: number
}

export class Registry<T extends Task> {
  /** Fires when the list that the user sees has changed. */
  readonly changed = new Signal()
  readonly listed = new Signal<T>()
  readonly forgotten = new Signal<T>()
  readonly #noun: string
  readonly #limits: Limits
  readonly #listed = new Map<string, T>()
  readonly #runningByClient = new Map<string, number>()
  #running = 0

  constructor(noun: string, limits: Limits) {
    this.#noun = noun
    this.#limits = limits
  }

  /** Takes one of the client's places to run something. The returned function gives it back. */
  admit(clientId: string): () => void {
    const { running, runningPerClient } = this.#limits
    if ((this.#runningByClient.get(clientId) ?? 0) >= runningPerClient) {
      throw new Failure(
        'too_large',
        `You have ${runningPerClient} ${this.#noun}s running, which is the limit. End one first; job_list names them.`,
      )
    }
    if (this.#running >= running) {
      throw new Failure(
        'unavailable',
        `All clients together have ${running} ${this.#noun}s running, which is the limit. Try again when one has ended.`,
      )
    }
    this.#count(clientId, 1)
    return () => this.#count(clientId, -1)
  }

  /** Shows it to its client and to the user. A command that is over in a moment is never listed. */
  list(task: T): void {
    if (this.#listed.has(task.id)) return
    this.#listed.set(task.id, task)
    this.listed.emit(task)
    const update = (): void => {
      if (!task.running) this.#prune(task)
      this.changed.emit()
    }
    task.stateChanged.on(update)
    update()
  }

  has(task: T): boolean {
    return this.#listed.has(task.id)
  }

  /** Oldest first. */
  all(): T[] {
    return [...this.#listed.values()]
  }

  of(clientId: string): T[] {
    return this.all().filter((task) => task.client.id === clientId)
  }

  /** For the user, who sees every client's. */
  get(id: string): T {
    const task = this.#listed.get(id)
    if (!task) throw this.missing(id)
    return task
  }

  /** For a client. Another's is answered exactly like one that does not exist. */
  own(clientId: string, id: string): T {
    const task = this.get(id)
    if (task.client.id !== clientId) throw this.missing(id)
    return task
  }

  missing(id: string): Failure {
    return new Failure('not_found', `You have no ${this.#noun} ${id}. job_list names those that you have.`)
  }

  forget(task: T): void {
    if (this.#listed.delete(task.id)) this.changed.emit()
    this.forgotten.emit(task)
    task.dispose()
  }

  /** The one that ended first comes first. */
  finished(): T[] {
    return this.all()
      .filter((task) => !task.running)
      .sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0))
  }

  #prune({ client }: T): void {
    const { finished, finishedPerClient } = this.#limits
    const own = this.finished().filter((task) => task.client.id === client.id)
    for (const task of own.slice(0, -finishedPerClient)) this.forget(task)
    for (const task of this.finished().slice(0, -finished)) this.forget(task)
  }

  #count(clientId: string, change: number): void {
    this.#running += change
    const own = (this.#runningByClient.get(clientId) ?? 0) + change
    if (own === 0) this.#runningByClient.delete(clientId)
    else this.#runningByClient.set(clientId, own)
  }
}
