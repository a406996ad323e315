// Agent runs, as the Agents page shows them.
import { z } from 'zod'
import type { Entry } from '../../main/model/run.ts'
import {
  MOST_MINUTES,
  MOST_WORKERS,
  messageSchema,
  portSchema,
  type RunRecord,
  type RunState,
} from '../../main/model/run.ts'
import { command, query } from './command.ts'

export type { Entry, RunState }

export interface AgentView {
  name: string
  /** What its runs get unless the launch says otherwise. */
  internet: boolean
  ports: readonly number[]
  /** Why it cannot be started. */
  problem: string | null
}

export interface RunView extends RunRecord {
  state: RunState
  /** How Drawbridge talks to it now. */
  channel: 'acp' | 'http' | null
  /** A failed authentication, in words. */
  alarm: string | null
  /** Grows with every change to the transcript. */
  revision: number
}

export interface AgentsState {
  agents: readonly AgentView[]
  /** Oldest first. */
  runs: readonly RunView[]
}

const byId = z.strictObject({ id: z.string() })
const password = z.string().max(1000)

export const agentsCommands = {
  /** Looks for agents on PATH again. */
  'agents.refresh': command('reads', z.undefined()),
  /** Whether a run of that agent from the window would hold a real token or key. */
  'agents.canReadToken': query<boolean>()('reads', z.strictObject({ agent: z.string() })),
  /** Gives the run's id once it is starting. */
  'run.start': query<string>()(
    'loosens',
    z.strictObject({
      agent: z.string(),
      folder: z.string(),
      prompt: messageSchema,
      worktree: z.boolean().optional(),
      readOnly: z.boolean().optional(),
      internet: z.boolean().optional(),
      ports: z.array(portSchema).max(20).optional(),
      workers: z.int().min(0).max(MOST_WORKERS).optional(),
      minutes: z.number().positive().max(MOST_MINUTES).optional(),
    }),
    { actsOnce: true },
  ),
  /** The entries that have changed since the revision `after`. */
  'run.transcript': query<{ entries: Entry[]; revision: number }>()(
    'reads',
    byId.extend({ after: z.int().min(0) }),
  ),
  /** The only way to speak as the user. */
  'run.send': query<{ delivered: boolean; alarm: string | null }>()(
    'loosens',
    byId.extend({ text: messageSchema }),
    { actsOnce: true },
  ),
  'run.interrupt': command('tightens', byId),
  'run.stop': command('tightens', byId),
  'run.resume': command('loosens', byId, { actsOnce: true }),
  /** Forgets an ended run or an attached server. */
  'run.remove': command('tightens', byId, { actsOnce: true }),
  /** Attaches an opencode server on 127.0.0.1, and gives its id. An empty password is none. */
  'run.attach': query<string>()('loosens', z.strictObject({ port: portSchema, password }), {
    actsOnce: true,
  }),
  /** Without `password`, with the one in the keychain. */
  'run.reattach': command('loosens', byId.extend({ password: password.optional() }), { actsOnce: true }),
  /** Moves an attached server's conversation into a run, ends the server, and gives the run's id. */
  'run.protect': query<string>()('loosens', byId, { actsOnce: true }),
}
