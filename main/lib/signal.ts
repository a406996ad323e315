import { logError } from './diagnostics.ts'

export type Unsubscribe = () => void

/** One typed event. A listener that throws does not keep the others from hearing it. */
export class Signal<T = void> {
  readonly #listeners = new Set<(value: T) => void>()

  on(listener: (value: T) => void): Unsubscribe {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  emit(value: T): void {
    for (const listener of [...this.#listeners]) {
      try {
        listener(value)
      } catch (error) {
        logError('A listener', error)
      }
    }
  }
}
