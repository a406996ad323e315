// Ties a request to the calls that wait on it. An approval belongs to one client and one plan's
// hash, runs nothing until a call is waiting or the user says to run it now, and is used at most once.

import type { CallToolResult } from '@modelcontextprotocol/server'
import { LRUCache } from 'lru-cache'
import { digest } from '../../lib/digest.ts'
import type { Ask, Decision, Offer } from '../../model/decision.ts'
import { Failure } from '../../model/failure.ts'
import { type Answer, type Block, CHOICE_LABELS } from '../../model/request.ts'
import { mayPhoneAllow } from '../permissions/permissions.ts'
import type { Grants } from '../requests/grants.ts'
import { type OpenedRequest, REQUEST_LAPSES_MS, type Requests } from '../requests/requests.ts'
import { allow } from '../settings/allow.ts'
import type { LiveSettings } from '../settings/live-settings.ts'
import type { Attempt } from './attempt.ts'
import type { LateAnswers } from './late-answers.ts'
import { lateWording } from './late-request.ts'
import { hashOf, type Planned } from './planned.ts'
import type { Refusals } from './refusals.ts'
import { taskRequest } from './task-request.ts'
import type { Tasks } from './tasks.ts'

interface Parts {
  requests: Requests
  grants: Grants
  settings: LiveSettings
  refusals: Refusals
  tasks: Tasks
  lateAnswers: LateAnswers
}

export interface Approval {
  readonly planned: Planned
  readonly hash: string
  /** Null if the policy changed while it waited, so that the plan is decided afresh. */
  readonly answer: Promise<Answer | null>
  /** Whether the answer itself allows the plan, and not just through a grant that it gave. */
  allowsPlan: boolean
  waiting: number
  /** Set once its request is open. */
  requestId?: string
  /** The digest of the preview that its request showed. */
  shown?: string
  /** The one run that all its calls share, and the call that makes it. */
  run?: { outcome: Promise<unknown>; attempt: Attempt }
}

/** Runs the plan with no call waiting, and gives what a call would have got at once. It never rejects. */
export type RunAsJob = (answered: { approval: Approval; answer: Answer }) => Promise<CallToolResult>

interface Entry extends Approval {
  runAsJob?: RunAsJob
  /** Whether a call has ever stopped waiting for it. */
  wasLeft?: boolean
  opened?: OpenedRequest
  isOvertaken: boolean
  /** Set once it is answered: until then, a retry can collect the answer. */
  keptUntil?: number
}

export class Approvals {
  readonly #parts: Parts
  readonly #entries = new Map<string, Entry>()
  /** The ids of requests whose plans may now run, by key, so that a call that is sent again joins its request's row. */
  readonly #unrun = new LRUCache<string, string>({ max: 1000, ttl: REQUEST_LAPSES_MS })

  constructor(parts: Parts) {
    this.#parts = parts
  }

  find(planned: Planned): Approval | undefined {
    for (const entry of this.#entries.values()) {
      if (entry.keptUntil !== undefined && entry.keptUntil < Date.now() && !entry.run) this.forget(entry)
    }
    const hasAny = this.#entries.values().some((entry) => entry.planned.client.id === planned.client.id)
    return hasAny ? this.#entries.get(keyOf(planned, hashOf(planned))) : undefined
  }

  ask(planned: Planned, ask: Ask, runAsJob?: RunAsJob): Approval {
    const hash = hashOf(planned)
    const { promise: answer, resolve, reject } = Promise.withResolvers<Answer | null>()
    const entry: Entry = {
      planned,
      hash,
      answer,
      allowsPlan: false,
      waiting: 0,
      isOvertaken: false,
      runAsJob,
    }
    this.#entries.set(keyOf(planned, hash), entry)
    this.#put(entry, ask).then(resolve, reject)
    answer.catch(() => this.forget(entry))
    return entry
  }

  /** Counts a call that starts or stops waiting. The request says so while none is. */
  countWaiting(approval: Approval, change: 1 | -1): void {
    approval.waiting += change
    const entry = this.#entries.get(keyOf(approval.planned, approval.hash))
    if (entry === approval) this.#reword(entry)
  }

  /** Gives the id of the request that led to this plan's run, once. */
  takeRequestId(planned: Planned): string | undefined {
    this.#unrun.purgeStale()
    if (this.#unrun.size === 0) return undefined
    const key = keyOf(planned, hashOf(planned))
    const requestId = this.#unrun.get(key)
    this.#unrun.delete(key)
    return requestId
  }

  /** Whether it still stands: the kill switch, unpairing and tightening drop approvals that have not run. */
  holds(approval: Approval): boolean {
    return this.#entries.get(keyOf(approval.planned, approval.hash)) === approval
  }

  forget(approval: Approval): void {
    if (this.holds(approval)) this.#entries.delete(keyOf(approval.planned, approval.hash))
  }

  dropAll(matches: (clientId: string) => boolean): void {
    for (const entry of this.#entries.values()) if (matches(entry.planned.client.id)) this.forget(entry)
  }

  /** An answer that no call has collected was given under other settings. */
  dropUncollected(): void {
    for (const entry of this.#entries.values())
      if (entry.keptUntil !== undefined && entry.waiting === 0) this.forget(entry)
  }

  /** Withdraws the requests that no longer need the user, or that offer what the policy no longer does. */
  reconsider(decideAgain: (planned: Planned) => Decision | undefined): void {
    for (const entry of this.#entries.values()) {
      if (!entry.opened || entry.keptUntil !== undefined) continue
      const decision = decideAgain(entry.planned)
      if (!decision) continue
      const isOffered = (id: string): boolean =>
        decision.verdict === 'ask' && decision.offers.some(({ choice }) => choice === id)
      if (entry.opened.request.choices.every(({ id }) => isOffered(id))) continue
      entry.isOvertaken = true
      entry.opened.withdraw(`a change of policy (${decision.rule})`)
    }
  }

  #reword(entry: Entry): void {
    const { opened, waiting, planned, runAsJob } = entry
    entry.wasLeft ||= waiting === 0
    // A task starts when it is allowed, whether or not a call waits.
    if (!opened || !entry.wasLeft || planned.plan.kind === 'task') return
    opened.reword(lateWording(opened.request, { isWaitedFor: waiting > 0, canRun: runAsJob !== undefined }))
  }

  #noteLate(entry: Entry, answer: Answer): void {
    const { lateAnswers } = this.#parts
    if (answer.choice !== 'job' || !entry.runAsJob) lateAnswers.add(entry.planned, answer)
    else {
      const job = entry.runAsJob({ approval: entry, answer })
      lateAnswers.addJob(
        entry.planned,
        job.finally(() => this.forget(entry)),
      )
    }
  }

  async #put(entry: Entry, ask: Ask): Promise<Answer | null> {
    const { planned, hash } = entry
    const { client } = planned
    const blocks: Block[] = await planned.preview()
    if (!this.holds(entry)) throw new Failure('denied', 'The request was ended before it was shown.')
    entry.shown = digest(blocks)
    const task = ask.offers.find((offer) => offer.choice === 'task')
    entry.opened = this.#parts.requests.open({
      kind: 'call',
      client: { id: client.id, name: client.name },
      hash,
      wants: planned.summary,
      reason: ask.rule,
      blocks: [...blocksOf(ask), ...blocks],
      ...(task && taskRequest(task, planned.policy.home, blocks)),
      choices: ask.offers.map(({ choice, hint, warning, extras }) => ({
        id: choice,
        label: CHOICE_LABELS[choice],
        hint,
        warning,
        extras: extras?.map(({ id, label, detail }) => ({ id, label, detail })),
      })),
      mayPhoneAllow: mayPhoneAllow(planned.plan, planned.policy),
      recorded: { callId: planned.partOf, detail: { tool: planned.tool, plan: planned.recorded() } },
      lapses: client.origin.kind !== 'run',
      accept: (answer) =>
        this.#grant(
          entry,
          ask.offers.find((offer) => offer.choice === (answer.choice === 'job' ? 'once' : answer.choice)),
          answer,
        ),
    })
    this.#reword(entry)
    entry.requestId = entry.opened.request.id
    const answer = await entry.opened.answer
    if (answer.choice !== 'deny' || entry.isOvertaken) this.#unrun.set(keyOf(planned, hash), entry.requestId)
    entry.keptUntil = Date.now() + REQUEST_LAPSES_MS
    if (answer.byUser && entry.waiting === 0 && this.holds(entry)) this.#noteLate(entry, answer)
    // Only a Deny or an answer for this one run needs keeping: anything else is now a grant or a rule.
    const isForRetry =
      answer.byUser &&
      (answer.choice === 'deny' || answer.choice === 'job' || (answer.choice === 'once' && entry.allowsPlan))
    if (!isForRetry && entry.waiting === 0) this.forget(entry)
    if (answer.choice !== 'deny') return answer
    if (entry.isOvertaken) return null
    this.#parts.refusals.add(
      planned,
      answer.byUser ? 'You denied it.' : `Not answered: ${answer.by}.`,
      ask.offers,
    )
    return answer
  }

  #grant(entry: Entry, offer: Offer | undefined, answer: Answer): void {
    if (!offer) return
    const { by, form } = answer
    if (offer.choice === 'task') this.#parts.tasks.accept(entry.planned, offer, answer)
    else if (offer.choice === 'always' && offer.setting)
      this.#parts.settings.set(offer.setting.path, offer.setting.value, by)
    else if (offer.choice === 'always')
      allow(this.#parts.settings, offer.entries, entry.planned.policy.home, by)
    else if (offer.grant) this.#parts.grants.give(entry.planned.client, offer.grant, by)
    for (const { id, grant } of offer.extras ?? [])
      if (Array.isArray(form) && form.includes(id)) this.#parts.grants.give(entry.planned.client, grant, by)
    // A single-use grant is the approval itself, and must not be doubled by one here.
    entry.allowsPlan = offer.choice !== 'once' || !offer.grant
  }
}

/** Whether the plan would now do other things than its request showed, as when a folder has gained files. */
export async function differsFromShown({ hash, shown }: Approval, planned: Planned): Promise<boolean> {
  if (planned.previewMayChange || hash !== hashOf(planned)) return false
  return digest(await planned.preview()) !== shown
}

function blocksOf({ warning, paths }: Ask): Block[] {
  const blocks: Block[] = warning ? [{ kind: 'warning', text: warning }] : []
  if (paths) blocks.push({ kind: 'list', label: 'Paths', items: paths })
  return blocks
}

function keyOf({ client }: Planned, hash: string): string {
  return `${client.id} ${hash}`
}
