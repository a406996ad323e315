// Starts, resumes and ends confined runs, each as a client below whoever started it.

import { cleanText } from '../../core/audit/redact.ts'
import { doubtsAbout } from '../../core/processes/doubts.ts'
import { expected } from '../../lib/diagnostics.ts'
import { newId } from '../../lib/ids.ts'
import { hasNetwork } from '../../model/client.ts'
import type { Folder } from '../../model/confinement.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import { DEFAULT_WORKERS, type Scope, type Sender, starterIdOf } from '../../model/run.ts'
import { describeSender } from './labels.ts'
import { type LaunchedAgent, type LaunchParts, launch } from './launch.ts'
import type { Run, RunExecution } from './run.ts'
import { countRunAsWork } from './run-work.ts'
import { type ScopeLimit, scopeFor } from './scope.ts'
import type { RunStore } from './store.ts'
import { addWorktree } from './worktree.ts'

const MOST_LIVE = 16
const START_WITHIN_MS = 3 * 60_000

export interface RunOptions {
  agent: string
  /** A real path. */
  cwd: string
  starter: Sender
  /** What the starter may reach. */
  folders: readonly Folder[]
  wanted: Partial<Scope>
  worktree?: boolean
  /** The grant that allowed it, which it does not outlive. */
  grantId?: string
  opening: { prompt: string } | { title: string; sessionId: string; imported: string }
}

export class Runs {
  readonly #parts: LaunchParts & { store: RunStore }
  /** A run is resumed only once its earlier processes have gone. */
  readonly #stopping = new WeakMap<Run, Promise<string[]>>()

  constructor(parts: LaunchParts & { store: RunStore }) {
    this.#parts = parts
  }

  /** What a client may give to a run. Without an id, the user. */
  ceilingOf(starterId: string | undefined): ScopeLimit {
    const { clients, policies } = this.#parts.core
    const { startsByHost } = clients
    if (starterId === undefined) return { network: true, mustBeByHost: false, startsByHost }
    const client = clients.get(starterId)
    const setup = this.#parts.store.get(starterId)?.record.setup
    const lead = setup?.kind === 'confined' ? setup.scope : undefined
    return {
      // A lead without the internet may still have ports to pass on.
      network: !!client && (hasNetwork(client) || !!lead) && this.ceilingOf(client.parentId).network,
      mustBeByHost: !!client && policies.of(client).connections === 'hosts',
      startsByHost,
      lead,
    }
  }

  startedBy(id: string): Run[] {
    return this.#parts.store.list().filter(({ record }) => starterIdOf(record) === id)
  }

  /** Resolves once the run is starting. */
  async start({ cwd, starter, folders, opening, ...order }: RunOptions): Promise<Run> {
    const { core, store, catalog } = this.#parts
    const agent = await catalog.find(order.agent)
    const id = newId('run')
    this.#assertRoom(starter)
    const place = order.worktree
      ? await addWorktree(core.processes, { id, cwd, folders })
      : { folder: cwd, branch: null }
    this.#assertRoom(starter)
    const scope = scopeFor(order.wanted, agent, this.ceilingOf(starterIdOf({ starter })))
    const title = 'prompt' in opening ? opening.prompt : opening.title
    const run = store.add({
      id,
      agent: agent.name,
      title: cleanText(title, 2000, core.keychain.secrets).trim().replace(/\s+/g, ' ').slice(0, 120),
      starter,
      ...place,
      setup: { kind: 'confined', scope, deadline: 0 },
      sessionId: 'prompt' in opening ? null : opening.sessionId,
      startedAt: Date.now(),
      ended: null,
    })
    const imported = 'imported' in opening ? opening.imported : undefined
    const execution = this.#begin({ run, agent, scope, imported }, describeSender(starter))
    execution.defer(core.grants.ended.on((grant) => grant.id === order.grantId && run.end('its grant ended')))
    if ('prompt' in opening) await run.send(starter, opening.prompt)
    return run
  }

  /** With its conversation, its scope as far as its starter still has it, and a new deadline. */
  async resume(run: Run): Promise<void> {
    const { setup, starter, agent: name } = run.record
    // A repeat must not wait for the end of the execution that the first Resume began, and then undo a Stop.
    const stopping = run.isLive ? null : this.#stopping.get(run)
    const agent = await this.#parts.catalog.find(name)
    await stopping
    const hasBegun = stopping !== this.#stopping.get(run)
    if (hasBegun || run.isLive || setup.kind !== 'confined')
      throw new Failure('conflict', 'That run is running already.')
    this.#assertRoom(starter)
    run.transcript.add({ kind: 'note', text: 'Resumed by the user.' })
    this.#begin(
      { run, agent, scope: scopeFor(setup.scope, agent, this.ceilingOf(starterIdOf(run.record))) },
      'the user',
    )
  }

  /** Resolves once its processes, and its workers', have gone. Gives the reasons, if any, to doubt that. */
  async stop(run: Run, why: string): Promise<string[]> {
    run.end(why)
    const stops = [run, ...this.startedBy(run.id)].flatMap((each) => this.#stopping.get(each) ?? [])
    return [...new Set((await Promise.all(stops)).flat())]
  }

  #assertRoom(starter: Sender): void {
    const { core, store } = this.#parts
    core.killSwitch.assertEnabled()
    if (store.list().filter(({ isLive }) => isLive).length >= MOST_LIVE)
      throw new Failure('denied', `${MOST_LIVE} runs are running, which is the limit. Stop one first.`)
    if (!('id' in starter)) return
    if (!core.clients.get(starter.id)) {
      const cause =
        starter.kind === 'lead' ? 'Its lead has ended. Resume that first.' : 'Its client is unpaired.'
      throw new Failure('conflict', `A run needs whoever started it. ${cause}`)
    }
    const most = this.ceilingOf(starter.id).lead?.workers ?? DEFAULT_WORKERS
    if (this.startedBy(starter.id).filter(({ isLive }) => isLive).length >= most)
      throw new Failure(
        'denied',
        `The limit for ${starter.name} is ${most} at once. Stop one with agent_stop first.`,
      )
  }

  #begin(given: Omit<LaunchedAgent, 'execution' | 'client'>, by: string): RunExecution {
    const { core, store } = this.#parts
    const { run, scope } = given
    const { record } = run
    const parentId = starterIdOf(record)
    const lead = store.get(parentId ?? '')
    const latest =
      lead?.record.setup.kind === 'confined' ? lead.record.setup.deadline : Number.POSITIVE_INFINITY
    const deadline = Math.min(latest, Date.now() + scope.minutes * 60_000)
    record.setup = { kind: 'confined', scope, deadline }
    const execution = run.begin()
    execution.defer(() => this.#afterEnd(run, lead))
    countRunAsWork(core.work, run, execution)
    this.#watchClock(run, execution, deadline)

    const start = async (): Promise<void> => {
      const origin = { kind: 'run', folder: record.folder, readOnly: scope.readOnly } as const
      // A model's port is not the network: with that, the run would be offered servers that reach everything.
      const client = core.clients.add(
        {
          ...run.client,
          origin,
          access: 'confined',
          network: scope.internet,
          byHost: scope.byHost,
          parentId,
          pairedAt: null,
        },
        by,
      )
      await launch(this.#parts, { ...given, execution, client })
      store.save()
    }
    const started = start().catch((error) => {
      if (!execution.signal.aborted)
        run.end(`it could not start: ${messageOf(error).replace(/\.$/, '')}`, true)
    })
    // A start that was overtaken by the end may have built a sandbox since.
    const ended = new Promise<void>((resolve) => execution.defer(resolve))
    this.#stopping.set(
      run,
      Promise.all([started, ended]).then(() => doubtsAbout(core.processes.stopOwner(run.id))),
    )
    return execution
  }

  #watchClock(run: Run, execution: RunExecution, deadline: number): void {
    const expire = (): void => run.end('its deadline passed')
    let timer = setTimeout(expire, deadline - Date.now())
    const slow = setTimeout(
      () => run.channel ?? run.end('the agent did not answer in 3 minutes', true),
      START_WITHIN_MS,
    )
    // Timers stand still while the machine sleeps.
    const stopListening = this.#parts.core.host.resumed.on(() => {
      clearTimeout(timer)
      timer = setTimeout(expire, deadline - Date.now())
    })
    execution.defer(() => {
      clearTimeout(timer)
      clearTimeout(slow)
      stopListening()
    })
  }

  #afterEnd(run: Run, lead: Run | undefined): void {
    const { core } = this.#parts
    const { why, failed } = run.record.ended ?? { why: '', failed: false }
    for (const worker of this.startedBy(run.id)) worker.end(`its lead ended (${why})`)
    core.audit.note({
      kind: 'system',
      client: run.client,
      summary: `Run ended: ${why}`,
      outcome: failed ? 'error' : 'ok',
    })
    // This also ends its processes, its requests and its grants.
    core.clients.remove(run.id, 'the end of the run')
    // A lead would otherwise wait for a report that never comes.
    if (lead?.isLive && why !== stoppedBy(run.record.starter))
      lead
        .send({ kind: 'drawbridge' }, `Your worker ${run.id} has ended: ${why}.`)
        .catch(expected('The lead has ended too'))
  }
}

export function stoppedBy(sender: Sender): string {
  return `stopped by ${describeSender(sender)}`
}
