// A config is a set of named settings, and a hooks folder is a set of named files. Both are compared and
// merged item by item, so a user's edit of one item never disturbs a client's edit of another.
import { isDeepStrictEqual } from 'node:util'

export type Items<V> = ReadonlyMap<string, V>
/** Null removes the item. */
export type Edits<V> = ReadonlyMap<string, V | null>

/** What a client wants an item to be, and what the real one was at the time. Null stands for none. */
export interface Change<V> {
  was: V | null
  now: V | null
}
export type Changes<V> = Map<string, Change<V>>

export function editsBetween<V>(before: Items<V>, after: Items<V>): Map<string, V | null> {
  const names = [...new Set([...before.keys(), ...after.keys()])]
  const differing = names.filter((name) => !isDeepStrictEqual(before.get(name), after.get(name)))
  return new Map(differing.map((name) => [name, after.get(name) ?? null]))
}

export function withEdits<V>(items: Items<V>, edits: Edits<V>): Map<string, V> {
  const edited = new Map(items)
  for (const [name, value] of edits) {
    if (value === null) edited.delete(name)
    else edited.set(name, value)
  }
  return edited
}

export function editsOf<V>(changes: Changes<V>): Edits<V> {
  return new Map([...changes].map(([name, { now }]) => [name, now]))
}

/** The changes that still apply to `real`. Where the user has since changed the same item, the user's stands. */
export function stillOpen<V>(changes: Changes<V>, real: Items<V>): Changes<V> {
  return new Map(
    [...changes].filter(
      ([name, { was, now }]) =>
        isDeepStrictEqual(real.get(name) ?? null, was) && !isDeepStrictEqual(was, now),
    ),
  )
}
