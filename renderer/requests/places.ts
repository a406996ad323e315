// The order of the cards in the dock, which holds still under the pointer.
import type { Request } from '../../preload/contract/control.ts'

/** A card, or the gap that one has left. */
export interface Place {
  id: string
  request: Request | null
}

/**
 * The `held` places keep their order, as gaps if their requests are gone. The other requests follow in
 * main's order, in which clients take turns.
 */
export function arrange(requests: readonly Request[], held: readonly string[]): Place[] {
  return [
    ...held.map((id) => ({ id, request: requests.find((request) => request.id === id) ?? null })),
    ...requests.filter(({ id }) => !held.includes(id)).map((request) => ({ id: request.id, request })),
  ]
}
