// The private homes that stand in for agents' own folders under `drawbridge run`.
import { z } from 'zod'
import { command, query } from './command.ts'

export interface AgentHome {
  /** The name of its folder in the cache, which starts with the profile's name. */
  id: string
  path: string
  /** Null until its next run, if an earlier version made it. */
  madeFor: { agent: string; folder: string } | null
  usedAt: number
  isInUse: boolean
}

export interface AgentHomesState {
  /** Grows whenever the list of homes may have changed. */
  agentHomesRevision: number
}

export const agentHomesCommands = {
  /** The last used first. */
  'agentHomes.list': query<AgentHome[]>()('reads', z.strictObject({})),
  'agentHomes.delete': command('loosens', z.strictObject({ id: z.string().max(255) }), {
    whileDisabled: true,
    actsOnce: true,
  }),
}
