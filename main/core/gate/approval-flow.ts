// The approval flow decides a client's action, asks the user if need be, records the action and runs it.
//
// It guarantees that what runs is what was decided, and that nothing runs unrecorded. Files and settings can
// change while a request waits, so after an answer the action is planned and decided again, and the answer
// counts only if the plan's hash and preview are those that the user saw. Nothing is awaited between that
// last decision and its record, so no change of policy can come between them. Clients send a call again when
// they tire of waiting, so identical calls share one request and one run, and an answer is used at most once.

import type { Signal } from '../../lib/signal.ts'
import type { Allow } from '../../model/decision.ts'
import { Failure } from '../../model/failure.ts'
import type { Answer } from '../../model/request.ts'
import type { AuditEntry, Outcome, Recorder } from '../audit/entry.ts'
import type { Clients } from '../clients/clients.ts'
import { decide } from '../permissions/permissions.ts'
import type { Writers } from '../processes/writers.ts'
import type { Grants } from '../requests/grants.ts'
import { describeAnswer } from '../requests/requests.ts'
import { type Approval, type Approvals, differsFromShown, type RunAsJob } from './approvals.ts'
import type { Attempt } from './attempt.ts'
import type { LateAnswers } from './late-answers.ts'
import { recordResult } from './operation.ts'
import { type Acted, hashOf, type Planned } from './planned.ts'
import type { Policies } from './policies.ts'
import type { Refusals } from './refusals.ts'
import type { Tasks } from './tasks.ts'
import type { Usage } from './usage.ts'
import { hasSameReach, writerOf } from './writer.ts'

interface Parts {
  audit: Recorder
  grants: Grants
  approvals: Approvals
  refusals: Refusals
  tasks: Tasks
  lateAnswers: LateAnswers
  usage: Usage
  clients: Clients
  policies: Policies
  writers: Writers
  acting: Signal<Planned>
  acted: Signal<Acted>
  /** Whether the plan was made under the client's policy as it is now. */
  isCurrent(planned: Planned): boolean
}

export interface Step<T> {
  attempt: Attempt
  plan(): Promise<Planned>
  act(planned: Planned, allow: Allow, outcome: Outcome): T | Promise<T>
  /** Identical steps cannot share one run, since each of their callers goes on to act. */
  runsAlone?: boolean
  /** For a call: how the user can run it, if it is a command, once the call has stopped waiting. */
  runAsJob?: RunAsJob
}

/** A denial, with the rule or answer behind it. */
export class Refused extends Failure {
  readonly decidedBy: string

  constructor(message: string, decidedBy: string) {
    super('denied', message)
    this.decidedBy = decidedBy
  }
}

export class ApprovalFlow {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** @param answered The approval that this step has waited for, if it has. */
  async decideAndRun<T>(step: Step<T>, answered?: { approval: Approval; answer: Answer }): Promise<T> {
    const { grants, approvals, refusals, lateAnswers, isCurrent } = this.#parts
    let planned: Planned
    let hasChanged: boolean
    do {
      planned = await step.plan()
      hasChanged = answered !== undefined && (await differsFromShown(answered.approval, planned))
    } while (!isCurrent(planned))
    // Nothing is awaited from here to the record, so nothing can change between deciding and acting.
    step.attempt.throwIfUnwanted()
    const job = answered ? undefined : lateAnswers.collect(planned)
    if (job) {
      // The job has its own record.
      step.attempt.hasRun = true
      return step.attempt.unlessStopped(job as Promise<T>)
    }
    const decision = decide(planned.plan, planned.policy, grants.of(planned.client.id))
    if (decision.verdict === 'deny') {
      refusals.add(planned, decision.rule)
      throw new Refused(decision.rule, decision.rule)
    }

    if (answered && approvals.holds(answered.approval) && answered.approval.hash === hashOf(planned)) {
      const byUser = { rule: describeAnswer(answered.answer), answered: true }
      if (decision.verdict === 'allow') return this.#act(step, planned, { ...decision, ...byUser })
      if (hasChanged) {
        throw new Failure(
          'conflict',
          'What this call would do has changed since the user was asked, so nothing was done. Send it again to ask about it as it is now.',
        )
      }
      if (answered.approval.allowsPlan) return this.#act(step, planned, { verdict: 'allow', ...byUser })
    }
    if (answered) approvals.forget(answered.approval)

    const earlier = approvals.find(planned)
    if (decision.verdict === 'ask') {
      const { plan } = planned
      const canBeJob = plan.kind === 'command' && (plan.as === 'command' || plan.as === 'job')
      return this.#wait(
        step,
        earlier ?? approvals.ask(planned, decision, canBeJob ? step.runAsJob : undefined),
      )
    }
    if (earlier?.run) return this.#wait(step, earlier)
    // An "Allow once" that a rule has overtaken is used up by this run too.
    if (earlier) approvals.forget(earlier)
    return this.#act(step, planned, decision)
  }

  async #wait<T>(step: Step<T>, approval: Approval): Promise<T> {
    const { approvals } = this.#parts
    approvals.countWaiting(approval, 1)
    step.attempt.waitedFor = approval
    try {
      const answer = await step.attempt.hold(approval.answer, approval.planned.summary)
      if (answer === null || answer.choice === 'deny') approvals.forget(approval)
      if (answer?.choice === 'deny') throw refusalOf(answer)
      if (approval.run && step.runsAlone) {
        await step.attempt.unlessStopped(Promise.allSettled([approval.run.outcome]))
        step.attempt.waitedFor = undefined
        return await this.decideAndRun(step)
      }
      approval.run ??= {
        attempt: step.attempt,
        outcome: this.decideAndRun(step, answer ? { approval, answer } : undefined).finally(() =>
          approvals.forget(approval),
        ),
      }
      return await step.attempt.unlessStopped(approval.run.outcome as Promise<T>)
    } finally {
      // The shared run has its own record. A call that joined it must not add a refusal of the same action.
      if (approval.run?.attempt.hasRun) step.attempt.hasRun = true
      approvals.countWaiting(approval, -1)
    }
  }

  #act<T>(step: Step<T>, planned: Planned, allow: Allow): Promise<T> {
    const { audit, approvals, grants, tasks, usage } = this.#parts
    const { attempt } = step
    const event = {
      kind: 'call',
      client: planned.client,
      tool: planned.tool,
      summary: planned.summary,
    } as const
    const requestId = approvals.takeRequestId(planned) ?? attempt.waitedFor?.requestId
    const detail = { plan: planned.recorded(), ...(requestId && { request_id: requestId }) }
    const callId = audit.record({
      ...event,
      callId: planned.partOf,
      decision: 'allow',
      decidedBy: allow.rule,
      detail,
    })
    attempt.hasRun = true
    attempt.callId ??= callId
    attempt.waitedFor = undefined
    usage.touch(planned.client.id, allow.entries)

    const { grantId } = allow
    const note = (ending: AuditEntry): void => {
      audit.note(ending)
      this.#parts.acted.emit({ planned, ending })
    }
    return recordResult({ note }, { ...event, callId }, (outcome) => {
      const act = async (): Promise<T> => {
        attempt.signal.throwIfAborted()
        if (grantId && !grants.isLive(grantId))
          throw new Failure('denied', 'The grant for this call has ended. Call again to ask the user.')
        if (allow.starts) tasks.start(planned.client, allow.starts, allow.rule)
        this.#parts.acting.emit(planned)
        return step.act(planned, allow, outcome)
      }
      const write = (): Promise<T> => this.#asWriter(planned, allow, act)
      return attempt.unlessStopped(grantId ? grants.use(grantId, write) : write())
    })
  }

  /** The timeline keeps a state before the action writes, and has its changes before the client is answered. */
  async #asWriter<T>(planned: Planned, allow: Allow, act: () => Promise<T>): Promise<T> {
    const writer = writerOf(planned, allow)
    if (!writer) return act()
    if (writer.kind === 'edit') this.#parts.lateAnswers.noteEdit(writer.owner)
    const beginning = this.#parts.writers.begin(writer)
    const endWriting = beginning instanceof Promise ? await beginning : beginning
    try {
      if (!this.#parts.isCurrent(planned) && !hasSameReach(planned, this.#parts))
        throw new Failure('conflict', 'The settings changed before this call could start. Send it again.')
      return await act()
    } finally {
      await endWriting()
    }
  }
}

export function refusalOf(answer: Answer): Refused {
  const message = answer.byUser
    ? 'The user denied this. Do not try it again another way; ask them what they want instead.'
    : `This needs the user's approval and did not get it: ${answer.by}. When the user is back, request_access asks once for all that the work needs.`
  return new Refused(message, describeAnswer(answer))
}
