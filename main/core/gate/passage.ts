// Decide, ask if need be, record, act: the part of the gate that every action shares.

import type { Allow } from '../../model/decision.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import type { Answer } from '../../model/request.ts'
import type { Recorder } from '../audit/entry.ts'
import { decide } from '../permissions/permissions.ts'
import type { Grants } from '../requests/grants.ts'
import { describeAnswer } from '../requests/requests.ts'
import { type Approval, type Approvals, differsFromShown } from './approvals.ts'
import { type Attempt, Cancelled } from './attempt.ts'
import { hashOf, type Planned } from './planned.ts'
import type { Refusals } from './refusals.ts'
import type { Usage } from './usage.ts'

interface Parts {
  audit: Recorder
  grants: Grants
  approvals: Approvals
  refusals: Refusals
  usage: Usage
  /** Whether the plan was made under the client's policy as it is now. */
  isCurrent(planned: Planned): boolean
}

export interface Outcome {
  isError: boolean
  detail: Record<string, unknown>
}

export interface Step<T> {
  attempt: Attempt
  plan(): Promise<Planned>
  act(planned: Planned, allow: Allow, outcome: Outcome): T | Promise<T>
  /** The caller acts after the step, so identical calls cannot share one answer: each of them would act. */
  isPermission?: boolean
}

/** A denial, with the rule or answer behind it. */
export class Refused extends Failure {
  readonly decidedBy: string

  constructor(message: string, decidedBy: string) {
    super('denied', message)
    this.decidedBy = decidedBy
  }
}

export class Passage {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** @param answered The approval that this step has waited for, if it has. */
  async pass<T>(step: Step<T>, answered?: { approval: Approval; answer: Answer }): Promise<T> {
    const { grants, approvals, refusals, isCurrent } = this.#parts
    let planned: Planned
    let hasChanged: boolean
    do {
      planned = await step.plan()
      hasChanged = answered !== undefined && (await differsFromShown(answered.approval, planned))
    } while (!isCurrent(planned))
    // Nothing is awaited from here to the record, so nothing can change between deciding and acting.
    step.attempt.throwIfUnwanted()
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
    if (decision.verdict === 'ask') return this.#wait(step, earlier ?? approvals.ask(planned, decision))
    if (earlier?.run) return this.#wait(step, earlier)
    // An "Allow once" that a rule has overtaken is used up by this run too.
    if (earlier) approvals.forget(earlier)
    return this.#act(step, planned, decision)
  }

  async #wait<T>(step: Step<T>, approval: Approval): Promise<T> {
    const { approvals } = this.#parts
    approval.waiting++
    try {
      const answer = await step.attempt.hold(approval.answer, approval.planned.summary)
      if (answer === null || answer.choice === 'deny') approvals.forget(approval)
      if (answer?.choice === 'deny') throw refusalOf(answer)
      if (approval.run && step.isPermission) {
        await step.attempt.unlessStopped(Promise.allSettled([approval.run.outcome]))
        return await this.pass(step)
      }
      approval.run ??= {
        attempt: step.attempt,
        outcome: this.pass(step, answer ? { approval, answer } : undefined).finally(() =>
          approvals.forget(approval),
        ),
      }
      return await step.attempt.unlessStopped(approval.run.outcome as Promise<T>)
    } finally {
      // The shared run has its own record. A call that joined it must not add a refusal of the same action.
      if (approval.run?.attempt.hasRun) step.attempt.hasRun = true
      approval.waiting--
    }
  }

  async #act<T>(step: Step<T>, planned: Planned, allow: Allow): Promise<T> {
    const { audit, grants, usage } = this.#parts
    const { attempt } = step
    const about = { client: planned.client, tool: planned.tool, summary: planned.summary }
    const callId = audit.record({
      kind: 'call',
      ...about,
      decision: 'allow',
      decidedBy: allow.rule,
      detail: { plan: planned.recorded() },
    })
    attempt.hasRun = true
    usage.touch(planned.client.id, allow.entries)

    const startedAt = performance.now()
    const outcome: Outcome = { isError: false, detail: {} }
    const finish = (how: string): void =>
      audit.note({
        kind: 'result',
        ...about,
        callId,
        outcome: how,
        durationMs: performance.now() - startedAt,
        detail: outcome.detail,
      })
    const { grantId } = allow
    const act = async (): Promise<T> => {
      attempt.signal.throwIfAborted()
      if (grantId && !grants.isLive(grantId))
        throw new Failure('denied', 'The grant for this call has ended. Call again to ask the user.')
      return step.act(planned, allow, outcome)
    }
    try {
      const result = await attempt.unlessStopped(grantId ? grants.use(grantId, act) : act())
      finish(outcome.isError ? 'error' : 'ok')
      return result
    } catch (error) {
      const failure = toFailure(error)
      outcome.detail.error = failure.message
      finish(failure instanceof Cancelled ? 'cancelled' : failure.code)
      throw failure
    }
  }
}

export function refusalOf(answer: Answer): Refused {
  const message = answer.byUser
    ? 'The user denied this. Do not try it again another way; ask them what they want instead.'
    : `This needs the user's approval and did not get it: ${answer.by}.`
  return new Refused(message, describeAnswer(answer))
}
