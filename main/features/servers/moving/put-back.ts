// The text of a client's config with its moved servers back in it, and with whatever was saved since.
import { isDeepStrictEqual } from 'node:util'
import { applyPatch, structuredPatch } from 'diff'
import type { App } from '../../../core/client-configs/apps.ts'
import { type Format, type ListedServer, SERVER_NAME } from '../../../core/client-configs/format.ts'

export interface Versions {
  /** Before the move. */
  original: string
  /** As the move left it. */
  written: string
  now: string
}

/**
 * `taken` names the servers that stay out, because the config has another of that name by now.
 * @param disconnects Whether Drawbridge's entry goes too, unless the user has changed it.
 */
export function putBack(
  { format }: Pick<App, 'format'>,
  { original, written, now }: Versions,
  places: readonly string[][],
  disconnects: boolean,
): { text: string; taken: string[] } {
  const present = format.serversIn(now)
  const moved = format
    .serversIn(original)
    .filter(({ place }) => places.some((each) => isDeepStrictEqual(each, place)))
  const missing = moved.filter(({ place }) => !present.some((other) => isDeepStrictEqual(other.place, place)))
  const taken = moved
    .filter(
      (server) => !missing.includes(server) && !present.some((other) => isDeepStrictEqual(other, server)),
    )
    .map(({ place }) => place.at(-1) ?? SERVER_NAME)

  let inserted = missing.reduce((text, { place }) => format.withServerOf(text, original, place), now)
  if (disconnects && isDeepStrictEqual(format.entryOf(now), format.entryOf(written)))
    inserted = format.withEntry(inserted, undefined)
  // Reversing the move's own patch puts each server back under its comment. It counts only if it gives the same servers.
  const patched =
    now === written
      ? original
      : applyPatch(now, structuredPatch('', '', written, original, '', '', { context: 1 }))
  return { text: patched !== false && haveSameServers(format, patched, inserted) ? patched : inserted, taken }
}

function haveSameServers(format: Format, one: string, other: string): boolean {
  const serversIn = (text: string): Set<ListedServer> => new Set(format.serversIn(text))
  try {
    return isDeepStrictEqual(serversIn(one), serversIn(other))
  } catch {
    // The patch has left the text unreadable.
    return false
  }
}
