/** The key under which a client's config lists Drawbridge. */
export const SERVER_NAME = 'drawbridge'

/** Reads and edits Drawbridge's entry in the text of a config. Both throw a Failure that names the cause. */
export interface Format {
  entryOf(text: string): unknown
  /** Without an entry, removes it. The rest of the text stays as it is. */
  withEntry(text: string, entry: unknown): string
}

export function lineEndOf(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? '\n'
}
