// What happened while the user was away, as the card shows it and as it is stored.
import { z } from 'zod'

/** The start of `by` for whatever the user does on a phone. The phone's name follows. */
export const ON_PHONE = 'the user, on the phone'

export const awayEventSchema = z.object({
  at: z.number(),
  /** The page of the window that has more about it. */
  page: z.enum(['activity', 'agents', 'audit']),
  isBad: z.boolean(),
  /** Drawbridge's own words, which name no client, command or path, and so may be sent in a push message. */
  title: z.string(),
  detail: z.string(),
})
export type AwayEvent = z.infer<typeof awayEventSchema>

/** What the phone needs to know of the user's absence. */
export interface Absence {
  /** True also where there is no display, since nobody can then be seen at the desk. */
  isAway(): boolean
  /** Hears each event that the user has missed at the desk. */
  onMissed(listener: (event: AwayEvent) => void): void
}
