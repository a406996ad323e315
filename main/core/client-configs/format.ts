/** The key under which a client's config lists Drawbridge. */
export const SERVER_NAME = 'drawbridge'

/** A server that a config lists. */
export interface ListedServer {
  /** The keys that lead to it, its name last. */
  place: string[]
  value: unknown
}

/** Reads and edits the entries in the text of a config. Each method throws a Failure that names the cause. */
export interface Format {
  entryOf(text: string): unknown
  /** Without an entry, removes it. The rest of the text stays as it is. */
  withEntry(text: string, entry: unknown): string
  /** All of them, Drawbridge's own entry too. */
  serversIn(text: string): ListedServer[]
  /** The comments inside the entry go with it, and those around it stay. */
  without(text: string, place: readonly string[]): string
  /** Adds an entry exactly as it is written in `earlier`, with the comments inside it. */
  withServerOf(text: string, earlier: string, place: readonly string[]): string
}

export function lineEndOf(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? '\n'
}
