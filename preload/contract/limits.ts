import { z } from 'zod'
import {
  describeLimits,
  describeMb,
  isLooser,
  type Limits,
  limitsSchema,
  MB,
  type Use,
} from '../../main/model/limits.ts'
import { command, query } from './command.ts'

export type { Limits, Use }
export { describeLimits, describeMb, isLooser, limitsSchema, MB }

export interface ClientLimits {
  inForce: Limits
  /** What applies where the user has chosen nothing: the defaults, or the limits of a run's starter. */
  inherited: Limits
}

export interface LimitsState {
  /** By the client's id. */
  limits: Record<string, ClientLimits>
}

const id = z.string().max(200)

export const limitsCommands = {
  /** Replaces the client's own limits. One that is left out is inherited. */
  'limits.set': command('loosens', z.strictObject({ id, limits: limitsSchema.partial() }), {
    whileDisabled: true,
  }),
  /** By the client's id. With `isFresh`, stores whose size is known from earlier are measured again. */
  'limits.use': query<Record<string, Use>>()('reads', z.strictObject({ isFresh: z.boolean() })),
  /** Stops the client's processes, and deletes its /tmp and caches. */
  'limits.emptyStore': command('tightens', z.strictObject({ id })),
}
