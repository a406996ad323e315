import { setTimeout } from 'node:timers/promises'

export const PATIENCE_MS = 120_000

/** Gives the first truthy value of `look`, and throws if none comes. */
export async function until<T>(what: string, look: () => T | Promise<T>, ms = PATIENCE_MS) {
  const giveUpAt = performance.now() + ms
  for (;;) {
    const found = await look()
    if (found) return found
    if (performance.now() > giveUpAt) throw new Error(`Waited ${ms / 1000} s in vain for ${what}.`)
    await setTimeout(25)
  }
}
