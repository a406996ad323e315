// The one way in for every actor: plan, decide, record, run, record. `call` takes the call of a tool, and
// `perform` takes everything else. Only the gate makes grants.

import { isDeepStrictEqual } from 'node:util'
import type { CallToolResult, Tool as Listing } from '@modelcontextprotocol/server'
import type { Trial } from '../../../preload/contract/control.ts'
import { doNothing } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import type { Client } from '../../model/client.ts'
import type { Allow } from '../../model/decision.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import type { Grant, GrantTerms } from '../../model/grant.ts'
import type { TaskStart } from '../../model/task.ts'
import type { Outcome, Recorder } from '../audit/entry.ts'
import type { Clients } from '../clients/clients.ts'
import type { KeptTasks } from '../clients/kept-tasks.ts'
import type { Notices } from '../health/notices.ts'
import { confinementFor, decide } from '../permissions/permissions.ts'
import { typingGrantFor } from '../permissions/typing.ts'
import type { Writers } from '../processes/writers.ts'
import type { Grants } from '../requests/grants.ts'
import { disabledFailure, type KillSwitch } from '../requests/kill-switch.ts'
import type { Requests } from '../requests/requests.ts'
import type { LiveSettings } from '../settings/live-settings.ts'
import { findLoosenings } from '../settings/loosening.ts'
import { ApprovalFlow, Refused, refusalOf, type Step } from './approval-flow.ts'
import { Approvals, type RunAsJob } from './approvals.ts'
import { Attempt } from './attempt.ts'
import type { Call } from './call.ts'
import { validate } from './input.ts'
import { LateAnswers, withNews } from './late-answers.ts'
import { type ClientOperation, type DecidedOperation, recordResult } from './operation.ts'
import { type Acted, deepFreeze, type Planned } from './planned.ts'
import type { Policies } from './policies.ts'
import { type KnownSoFar, refusalEntry } from './refusal-entry.ts'
import { Refusals } from './refusals.ts'
import { Tasks } from './tasks.ts'
import type { RunContext, Tool } from './tool.ts'
import type { Tools } from './tools.ts'
import { Undelivered } from './undelivered.ts'
import type { Usage } from './usage.ts'

interface Parts {
  audit: Recorder
  notices: Notices
  settings: LiveSettings
  killSwitch: KillSwitch
  requests: Requests
  grants: Grants
  clients: Clients
  policies: Policies
  keptTasks: KeptTasks
  tools: Tools
  usage: Usage
  writers: Writers
}

export class Gate {
  readonly refusals = new Refusals()
  /** Fires just before an allowed call or operation of a client runs. */
  readonly acting = new Signal<Planned>()
  /** Fires when its result has been recorded, and again for its exit. */
  readonly acted = new Signal<Acted>()
  readonly lateAnswers = new LateAnswers()
  readonly #parts: Parts
  readonly #flow: ApprovalFlow
  readonly #tasks: Tasks
  readonly #attempts = new Set<Attempt>()
  readonly #undelivered = new Undelivered()
  #closed: Failure | null = null
  constructor(parts: Parts) {
    this.#parts = parts
    const { settings, killSwitch, grants, clients, policies } = parts
    const tasks = new Tasks(parts)
    this.#tasks = tasks
    const { lateAnswers } = this
    const approvals = new Approvals({ ...parts, tasks, lateAnswers, refusals: this.refusals })
    const isCurrent = ({ client, policy }: Planned): boolean =>
      clients.get(client.id) === client && policies.of(client) === policy
    this.#flow = new ApprovalFlow({
      ...parts,
      tasks,
      lateAnswers,
      approvals,
      refusals: this.refusals,
      acting: this.acting,
      acted: this.acted,
      isCurrent,
    })

    const stop = (reason: Failure, matches: (clientId: string) => boolean): void => {
      for (const attempt of this.#attempts) if (matches(attempt.clientId)) attempt.stop(reason)
      approvals.dropAll(matches)
      lateAnswers.forget(matches)
    }
    killSwitch.changed.on(() => {
      if (!killSwitch.state) return
      stop(disabledFailure(), () => true)
      this.#undelivered.clear()
    })
    clients.removed.on(({ id }) => stop(unpairedFailure(), (clientId) => clientId === id))

    const reconsider = (): void =>
      approvals.reconsider(({ plan, client: { id }, isOutdated }) => {
        if (isOutdated?.()) return { verdict: 'deny', rule: 'its tool has changed or gone' }
        const client = clients.get(id)
        // A single-use grant is for the call that asked for it.
        return (
          client &&
          decide(
            plan,
            policies.of(client),
            grants.of(id).filter(({ singleUse }) => !singleUse),
          )
        )
      })
    for (const change of [settings.changed, grants.given, clients.changed, parts.tools.changed])
      change.on(() => queueMicrotask(reconsider))
    let before = settings.current
    settings.changed.on(() => {
      if (findLoosenings(settings.current, before).length > 0) approvals.dropUncollected()
      before = settings.current
    })
  }

  list(clientId: string): Listing[] {
    const client = this.#parts.clients.get(clientId)
    return client ? this.#parts.tools.listFor(client) : []
  }

  /** Never throws: a refusal or a failure is a result with `isError`. */
  async call(clientId: string, given: Call): Promise<CallToolResult> {
    const call = this.#parts.tools.resolve(given, this.#parts.clients.get(clientId))
    const attempt = new Attempt(clientId, call)
    const known = this.#begin(attempt, call.name.slice(0, 130))
    const result = this.#runCall(attempt, call, known).catch((error: unknown) =>
      errorResult(this.#recordRefusal(error, attempt, known)),
    )
    const keep = (): void => {
      if (attempt.hasRun && known.isWorthKeeping) this.#undelivered.keep(attempt, call, result)
    }
    call.lost.addEventListener('abort', keep)
    try {
      const answer = await result
      // News in a result that nobody receives would be lost.
      if (call.lost.aborted || call.cancelled.aborted) return answer
      return withNews(answer, this.lateAnswers.tell(clientId), known.hasSchema)
    } finally {
      this.#end(attempt)
    }
  }

  /** Throws the refusal or the failure. A decided operation starts before this returns. */
  async perform<T>(operation: ClientOperation<T> | DecidedOperation<T>): Promise<T> {
    if ('clientId' in operation) return this.#performForClient(operation)
    const { audit, killSwitch } = this.#parts
    const { event, effect, whileDisabled, run } = operation
    if (effect === 'loosens') {
      if (!whileDisabled) killSwitch.assertEnabled()
      return recordResult(audit, { ...event, callId: audit.record(event) }, run)
    }
    const running = Promise.try(run, { isError: false, detail: {} })
    audit.note(event)
    return running.catch((error: unknown) => {
      const failure = toFailure(error)
      audit.note({ ...event, outcome: failure.code, detail: { ...event.detail, error: failure.message } })
      throw failure
    })
  }

  /** A grant that the user gives without a request. If the client holds the same one, that one is renewed. */
  giveGrant(client: Client, terms: GrantTerms, by: string): Grant {
    const { killSwitch, grants } = this.#parts
    killSwitch.assertEnabled()
    const same = grants
      .of(client.id)
      .find(({ scope, task }) => !task && isDeepStrictEqual(scope, terms.scope))
    return grants.give(client, terms, by, same?.id)
  }

  /** A task that the user starts without a request. */
  startTask(client: Client, start: TaskStart, by: string): void {
    this.#parts.killSwitch.assertEnabled()
    this.#tasks.start(client, start, by)
  }

  /** What the gate would do. Nothing is run, asked or recorded. */
  async trial(client: Client, name: string, given: unknown): Promise<Trial> {
    const { killSwitch, tools, grants } = this.#parts
    const tool = tools.find(name, client)
    const { plan, policy, summary } = await this.#plan(client, tool, validate(tool, given))
    if (killSwitch.state) return { verdict: 'deny', summary, rule: 'Drawbridge is disabled.' }
    const { verdict, rule } = decide(plan, policy, grants.of(client.id))
    return { verdict, summary, rule }
  }

  /** Stops the calls in flight, and refuses all that come later. */
  close(
    reason = new Failure('unavailable', 'Drawbridge is quitting. Ask the user to start it again.'),
  ): void {
    this.#closed = reason
    for (const attempt of this.#attempts) attempt.stop(this.#closed)
  }

  #begin(attempt: Attempt, name: string): KnownSoFar {
    this.#attempts.add(attempt)
    return { client: this.#parts.clients.get(attempt.clientId), name }
  }

  #end(attempt: Attempt): void {
    this.#attempts.delete(attempt)
    attempt.end()
  }

  #assertOpen(): void {
    if (this.#closed) throw this.#closed
    this.#parts.killSwitch.assertEnabled()
    this.#parts.settings.refresh()
  }

  async #performForClient<T>({ clientId, signal, ...operation }: ClientOperation<T>): Promise<T> {
    const attempt = new Attempt(
      clientId,
      { cancelled: signal, lost: new AbortController().signal, progress: doNothing },
      null,
    )
    const known = this.#begin(attempt, operation.name)
    known.summary = operation.summary
    try {
      this.#assertOpen()
      return await this.#decideAlone(attempt, operation, known)
    } catch (error) {
      throw this.#recordRefusal(error, attempt, known)
    } finally {
      this.#end(attempt)
    }
  }

  #decideAlone<T>(
    attempt: Attempt,
    { name, action, summary, preview = [], run }: Omit<ClientOperation<T>, 'clientId' | 'signal'>,
    known: KnownSoFar,
  ): Promise<T> {
    const plan = async (): Promise<Planned> => {
      const client = this.#caller(attempt)
      const policy = this.#parts.policies.of(client)
      known.planned = {
        client,
        policy,
        tool: name,
        plan: deepFreeze(action),
        summary,
        preview: () => preview,
        recorded: () => action,
        partOf: attempt.callId,
      }
      return known.planned
    }
    return this.#flow.decideAndRun({
      attempt,
      plan,
      act: (_planned, allow, outcome) => run(allow, outcome),
      runsAlone: true,
    })
  }

  async #runCall(attempt: Attempt, call: Call, known: KnownSoFar): Promise<CallToolResult> {
    const { clients, tools } = this.#parts
    this.#assertOpen()
    if (known.client?.pairedAt === null) {
      const answer = await attempt.hold(clients.askToPair(attempt.clientId), 'pair with Drawbridge')
      if (answer.choice !== 'pair') throw refusalOf(answer)
    }
    const tool = tools.find(call.name, this.#caller(attempt))
    const input = validate(tool, call.arguments)
    known.isWorthKeeping = tool.annotations.readOnlyHint !== true
    known.hasSchema = tool.schemas?.outputSchema !== undefined

    const earlier = this.#undelivered.take(attempt, call)
    if (earlier) return earlier
    return this.#flow.decideAndRun(this.#stepOf(attempt, tool, input, known))
  }

  /** The deadline has passed from the start, so the tool hands over its job without waiting for it. */
  #runAsJob(clientId: string, tool: Tool, input: unknown): RunAsJob {
    return async (answered) => {
      const never = new AbortController().signal
      const attempt = new Attempt(clientId, { cancelled: never, lost: never, progress: doNothing }, 0)
      const known = this.#begin(attempt, tool.name)
      try {
        this.#assertOpen()
        return await this.#flow.decideAndRun(this.#stepOf(attempt, tool, input, known), answered)
      } catch (error) {
        const failure = this.#recordRefusal(error, attempt, known)
        const cause =
          failure.code === 'approval_pending'
            ? 'Its folder or the settings have changed, so it asks again.'
            : failure.message
        this.#parts.notices.show({ tone: 'warning', title: 'The job did not start', lines: [cause] })
        return errorResult(failure)
      } finally {
        this.#end(attempt)
      }
    }
  }

  #stepOf(attempt: Attempt, tool: Tool, input: unknown, known: KnownSoFar): Step<CallToolResult> {
    return {
      attempt,
      runAsJob: this.#runAsJob(attempt.clientId, tool, input),
      plan: async () => {
        const planned = await attempt.unlessStopped(this.#plan(this.#caller(attempt), tool, input))
        known.planned = planned
        return planned
      },
      act: async (planned, allow, outcome) => {
        const result = await tool.run(planned.plan, this.#contextFor(attempt, planned, allow, outcome))
        outcome.isError = result.isError === true
        return result
      },
    }
  }

  #caller({ clientId }: Attempt): Client {
    const client = this.#parts.clients.get(clientId)
    if (!client || client.pairedAt === null) throw unpairedFailure()
    if (client.origin.kind === 'browser')
      throw new Failure('denied', 'A browser profile carries out orders, and cannot call tools.')
    return client
  }

  async #plan(client: Client, tool: Tool, input: unknown): Promise<Planned> {
    const context = { client, policy: this.#parts.policies.of(client) }
    const plan = deepFreeze(await tool.plan(input, context))
    return {
      ...context,
      tool: tool.name,
      plan,
      summary: tool.summary(plan, context),
      preview: () => tool.preview?.(plan, context) ?? [],
      mayWrite: tool.annotations.readOnlyHint !== true,
      previewMayChange: tool.previewMayChange?.(plan),
      isOutdated: () => tool.isOutdated?.(plan) === true,
      recorded: () => tool.recorded?.(plan) ?? plan,
    }
  }

  #contextFor(attempt: Attempt, planned: Planned, decision: Allow, outcome: Outcome): RunContext {
    const { client, policy, plan, tool } = planned
    return {
      client,
      policy,
      decision,
      confinement: confinementFor(plan, policy, decision),
      signal: attempt.signal,
      deadline: attempt.deadline,
      progress: (update) => attempt.progress(update),
      input: attempt.input,
      callId: attempt.callId,
      permit: async (action, summary) => {
        const known: KnownSoFar = { client, name: tool }
        try {
          return await this.#decideAlone(
            attempt,
            { name: tool, action, summary, run: (allow) => allow },
            known,
          )
        } catch (error) {
          if (error instanceof Refused) this.#parts.audit.note(refusalEntry(error, attempt, known))
          throw error
        }
      },
      noteOpened: (id) => {
        const terms = decision.answered && typingGrantFor(id, plan, client, policy)
        if (terms) this.#parts.grants.give(client, terms, decision.rule)
      },
      noteOutcome: (detail) => void Object.assign(outcome.detail, detail),
      noteExit: (detail) => {
        outcome.exit = detail
      },
    }
  }

  #recordRefusal(error: unknown, attempt: Attempt, known: KnownSoFar): Failure {
    const failure = toFailure(error)
    if (!attempt.hasRun && failure.code !== 'approval_pending')
      this.#parts.audit.note(refusalEntry(failure, attempt, known))
    return failure
  }
}

function errorResult({ code, message }: Failure): CallToolResult {
  return { isError: true, content: [{ type: 'text', text: `${code}: ${message}` }] }
}

function unpairedFailure(): Failure {
  return new Failure('denied', 'This client is not paired with Drawbridge. Only the user can pair it.')
}
