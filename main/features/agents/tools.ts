// The tools for runs that are already there. A client sees the runs that it started, and their workers.
import { z } from 'zod'
import { defineTool, reply, replyWithNote, type Tool } from '../../core/gate/tool.ts'
import type { Needs } from '../../core/needs.ts'
import type { TypingAction } from '../../core/permissions/typing.ts'
import { endOfWait, waitFor } from '../../lib/waiting.ts'
import type { OwnAction } from '../../model/action.ts'
import type { Client } from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import { messageSchema, starterIdOf } from '../../model/run.ts'
import type { Catalog } from './catalog.ts'
import { type Inboxes, senderFor } from './inbox.ts'
import { pageOf } from './reading.ts'
import type { Run } from './run.ts'
import { type Runs, stoppedBy } from './runs.ts'
import type { RunStore } from './store.ts'

type Parts = Needs<'paths' | 'view' | 'settings'>

export interface ToolParts {
  core: Parts
  store: RunStore
  runs: Runs
  catalog: Catalog
  inboxes: Inboxes
}

const byId = z.strictObject({ run_id: z.string().refine((id) => id.length <= 80, 'is no run id') })
const sendSchema = byId.extend({ message: messageSchema })
const readSchema = byId.extend({
  cursor: z.int().min(0).optional(),
  timeout_ms: z.number().min(0).optional(),
})

type Own<Schema extends z.ZodType> = OwnAction & z.infer<Schema>

export function agentSend({ store, inboxes }: ToolParts): Tool {
  return defineTool<z.infer<typeof sendSchema>, (OwnAction | TypingAction) & z.infer<typeof sendSchema>>({
    name: 'agent_send',
    description: 'Message a run that you started, or report to your lead.',
    input: sendSchema,
    annotations: { destructiveHint: true },
    plan(input, { client }) {
      const run = store.get(input.run_id)
      // A lead can itself do all that its workers can. A client may not have what it was once allowed.
      if (!run?.isLive || client.origin.kind === 'run' || starterIdOf(run.record) !== client.id)
        return { kind: 'own', ...input }
      return {
        kind: 'typing',
        as: 'run',
        terminalId: run.id,
        confined: true,
        writesOnly: run.record.folder,
        ...input,
      }
    },
    summary: ({ run_id }) => `send a message to ${run_id}`,
    preview: ({ message }) => [{ kind: 'code', label: 'Message', text: message }],
    async run({ run_id, message }, { client, callId }) {
      const run = store.get(run_id)
      if (!run) throw unknownRun(run_id)
      const sender = senderFor(run, client, store.get(client.id))
      if (!sender) {
        inboxes.reject(run, `a message from ${client.name}, which is not on the allowlist of ${run.id}`, {
          client,
          callId,
        })
        throw new Failure(
          'denied',
          `${run_id} takes messages only from whoever started it and from its own workers.`,
        )
      }
      const delivered = await run.send(sender, message)
      const text = delivered
        ? `Delivered to ${run_id}.`
        : `Queued: ${run_id} gets it when its turn has ended.`
      const warning = run.alarm && `Authentication failed. ${run.alarm}`
      return replyWithNote([], [text, warning], { delivered, ...(warning && { warning }) })
    },
  })
}

export function agentRead({ runs }: ToolParts): Tool {
  return defineTool<z.infer<typeof readSchema>, Own<typeof readSchema>>({
    name: 'agent_read',
    description: "Read a run's transcript from cursor. timeout_ms waits for its turn to end.",
    input: readSchema,
    annotations: { readOnlyHint: true },
    offeredTo: (client) => mayStart(runs, client),
    plan: (input) => ({ kind: 'own', ...input }),
    summary: ({ run_id }) => `read the transcript of ${run_id}`,
    async run({ run_id, cursor: from = 0, timeout_ms = 0 }, { client, deadline, signal }) {
      const run = ownRun(runs, client, run_id)
      const until = endOfWait(deadline, timeout_ms)
      await waitFor(run.changed, () => !run.isLive || run.state === 'idle', { until, signal })
      const { text, cursor, more } = pageOf(run.transcript.since(from), from)
      const state = run.state === 'asking' ? 'waiting for the user to answer its question' : run.state
      const note = `[${run_id} is ${state}. ${more ? 'There is more: read' : 'Read'} on with cursor ${cursor}.]`
      return replyWithNote(text ? [text] : [], [note], {
        transcript: text,
        cursor,
        more,
        state: run.state,
      })
    },
  })
}

export function agentList({ runs, store, catalog }: ToolParts): Tool {
  return defineTool<unknown, OwnAction>({
    name: 'agent_list',
    description: 'List available agents and your runs.',
    input: z.strictObject({}),
    annotations: { readOnlyHint: true },
    plan: () => ({ kind: 'own' }),
    summary: () => 'list its agent runs',
    async run(_plan, { client }) {
      await catalog.refresh()
      const usable = catalog.agents.filter(({ executable }) => executable && mayStart(runs, client))
      const agents = usable.map(({ name }) => name)
      const listed = runsBelow(runs, client.id).map(({ id, record, state }) => ({
        run_id: id,
        agent: record.agent,
        state,
        cwd: record.folder,
        started_by: starterIdOf(record),
        title: record.title,
      }))
      const starter = store.get(client.id)?.record.starter
      const lead = starter?.kind === 'lead' ? starter.id : undefined
      const lines = listed.map(
        (run) =>
          `${run.run_id} ${run.agent} ${run.state} in ${run.cwd}, started by ${run.started_by}: ${run.title}`,
      )
      const heading = `${lead ? `You are a worker of ${lead}. ` : ''}Agents: ${agents.join(', ') || 'none'}.`
      return reply([heading, ...lines].join('\n'), { agents, runs: listed, ...(lead && { lead }) })
    },
  })
}

export function agentStop({ runs }: ToolParts): Tool {
  return defineTool<z.infer<typeof byId>, Own<typeof byId>>({
    name: 'agent_stop',
    description: 'Stop a run and its workers.',
    input: byId,
    annotations: { destructiveHint: true, idempotentHint: true },
    offeredTo: (client) => mayStart(runs, client),
    plan: (input) => ({ kind: 'own', ...input }),
    summary: ({ run_id }) => `stop ${run_id}`,
    async run({ run_id }, { client }) {
      const run = ownRun(runs, client, run_id)
      const kind = client.origin.kind === 'run' ? 'lead' : 'client'
      const doubts = await runs.stop(run, stoppedBy({ kind, id: client.id, name: client.name }))
      const ending = `${run_id} has ended: ${run.record.ended?.why}.`
      if (doubts.length === 0) return replyWithNote([], [ending], { state: run.state })
      const text = `${ending} The stop is not verified. ${doubts.join(' ')}`
      return replyWithNote([], [text], { state: run.state, stop_verified: false })
    },
  })
}

function mayStart(runs: Runs, { id }: Client): boolean {
  return runs.ceilingOf(id).lead?.workers !== 0
}

function runsBelow(runs: Runs, id: string): Run[] {
  return runs.startedBy(id).flatMap((run) => [run, ...runsBelow(runs, run.id)])
}

function ownRun(runs: Runs, client: Client, id: string): Run {
  const run = runsBelow(runs, client.id).find((each) => each.id === id)
  if (!run) throw unknownRun(id)
  return run
}

function unknownRun(id: string): Failure {
  return new Failure('not_found', `You have no run ${id}. agent_list shows yours.`)
}
