import { z } from 'zod'
import { defineTool, replyWithNote, type Tool } from '../../core/gate/tool.ts'
import { abbreviateHome, folderOf } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import type { CommandAction } from '../../core/permissions/command.ts'
import { gitRuleRows } from '../../core/permissions/git.ts'
import { planCommand } from '../../core/programs/command-plan.ts'
import { endOfWait, waitFor } from '../../lib/waiting.ts'
import { Failure } from '../../model/failure.ts'
import { MOST_MINUTES, messageSchema, type Scope } from '../../model/run.ts'
import type { Catalog } from './catalog.ts'
import type { Runs } from './runs.ts'
import { describeNetwork, scopeFor } from './scope.ts'

const schema = z.strictObject({
  agent: z.string(),
  cwd: z.string(),
  prompt: messageSchema,
  worktree: z.boolean().optional(),
  read_only: z.boolean().optional(),
  minutes: z.number().positive().max(MOST_MINUTES).optional(),
})

type StartPlan = CommandAction & {
  agent: string
  prompt: string
  worktree: boolean
  scope: Scope
  canReadToken: boolean
}

export function agentStart({ places }: Needs<'places'>, runs: Runs, catalog: Catalog): Tool {
  return defineTool<z.infer<typeof schema>, StartPlan>({
    name: 'agent_start',
    description:
      'Start a coding agent (see agent_list), confined to cwd or its own git worktree. Default 60 minutes.',
    input: schema,
    annotations: { destructiveHint: true, openWorldHint: true },
    offeredTo: ({ id }) => runs.ceilingOf(id).lead?.workers !== 0,
    async plan({ prompt, worktree = false, read_only, minutes, ...input }, context) {
      const agent = await catalog.find(input.agent)
      const command = [agent.command, ...agent.args].join(' ')
      // A run is confined also when its starter is not.
      const policy = { ...context.policy, access: 'confined' } as const
      const { cwd } = await planCommand('run', { command, cwd: input.cwd }, { ...context, policy }, places)
      const scope = scopeFor({ readOnly: read_only, minutes }, agent, runs.ceilingOf(context.client.id))
      return {
        kind: 'command',
        as: 'run',
        command,
        cwd,
        confined: true,
        agent: agent.name,
        prompt,
        worktree,
        scope,
        canReadToken: await catalog.canReadToken(agent, cwd, scope),
      }
    },
    summary: ({ agent, cwd }, { policy }) =>
      `start the agent ${agent} in ${abbreviateHome(cwd, policy.home)}`,
    preview: ({ command, prompt, worktree, scope, canReadToken }, { policy }) => [
      { kind: 'code', label: 'Prompt', text: prompt },
      {
        kind: 'facts',
        rows: [
          ['Command', command],
          [
            'Access',
            `${scope.readOnly ? 'Reads' : 'Writes'} ${worktree ? 'a new git worktree' : 'this folder'}`,
          ],
          ['Network', describeNetwork(scope)],
          ['Deadline', `${scope.minutes} minutes`],
          ...gitRuleRows(policy),
        ],
      },
      {
        kind: 'warning',
        text: `The agent uses your sign-in${canReadToken ? ' and can read its token' : ''}. It runs its own tools in its sandbox.`,
      },
    ],
    async run({ agent, cwd, prompt, worktree, scope }, context) {
      const { client, confinement, decision, policy, signal } = context
      if (!folderOf(cwd, policy.folders))
        throw new Failure('denied', 'A run needs an allowed folder. Use one that bridge_status lists.')
      const isLead = client.origin.kind === 'run'
      const run = await runs.start({
        agent,
        cwd,
        starter: { kind: isLead ? 'lead' : 'client', id: client.id, name: client.name },
        folders: confinement.folders,
        wanted: scope,
        worktree,
        grantId: decision.grantId,
        opening: { prompt },
      })
      context.noteOutcome({ run_id: run.id })
      const until = endOfWait(context.deadline)
      await waitFor(run.changed, () => run.state !== 'starting', { until, signal }).catch((error) => {
        // The client never learns its id, so nothing would stop it.
        run.end('the call that started it was cancelled')
        throw error
      })
      const { ended, folder, branch } = run.record
      if (ended) throw new Failure('unavailable', `The run ${run.id} has ended: ${ended.why}.`)
      context.noteOpened(run.id)
      context.noteExit(run.ending())
      const place = branch ? `${folder}, on the branch ${branch}` : folder
      const text = `Started ${run.id} in ${place}. It is ${run.state}. Network: ${describeNetwork(scope)}. Follow it with agent_read.`
      return replyWithNote([], [text, run.alarm], {
        run_id: run.id,
        state: run.state,
        cwd: folder,
        ...(branch && { branch }),
        ...(run.alarm && { warning: run.alarm }),
      })
    },
  })
}
