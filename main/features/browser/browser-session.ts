// One call's work in one tab. It follows the client's sites as they change, and asks when a page leaves them.

import type { RunContext } from '../../core/gate/tool.ts'
import { patternsAsked, type SiteAction } from '../../core/permissions/site.ts'
import { isWithin } from '../../core/permissions/site-pattern.ts'
import { expected } from '../../lib/diagnostics.ts'
import type { Allow } from '../../model/decision.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import { type TabHandle, tabIdOf } from './profiles.ts'
import type { BrowserStep, OutOfScope, PageState } from './protocol.ts'
import { bareAddress, type SiteRules, siteOf } from './sites.ts'

/** How many sites in a row one step may lead through. */
const MOST_DETOURS = 5

export interface StepOptions {
  waitFor?: string
  /** How long to wait for that text. */
  waitMs?: number
  bytes?: Buffer
}

export class BrowserSession {
  readonly handle: TabHandle
  readonly #sites: SiteRules
  readonly #context: RunContext
  readonly #once: string[] = []
  /** The addresses that the running step rests on. */
  #places: string[]

  constructor(sites: SiteRules, handle: TabHandle, plan: SiteAction, context: RunContext) {
    this.#sites = sites
    this.handle = handle
    this.#context = context
    this.#places = plan.url === null ? [] : [plan.url]
    this.#note(plan, context.decision)
  }

  get clientId(): string {
    return this.#context.client.id
  }

  /** Begins a further step of the call, which the gate decides unless the client has its address. */
  async moveTo(action: SiteAction, summary: string): Promise<void> {
    const { kind, url, patterns, isOwn, hasLeft, ownPorts } = action
    if (url === null || !this.covers(url))
      await this.#permit({ kind, url, patterns, isOwn, hasLeft, ownPorts }, summary)
    this.#places = url === null ? [] : [url]
  }

  /** Asks for a further address that the step will touch, unless the client has it. */
  async include(url: string): Promise<void> {
    if (!this.covers(url)) await this.#permit(this.#sites.actionOn(url), `use your browser on ${siteOf(url)}`)
    this.#places.push(url)
  }

  covers(url: string): boolean {
    return isWithin(this.#sites.scopeOf(this.#context.client.id, this.#once), url)
  }

  async take(step: BrowserStep, options: StepOptions = {}): Promise<PageState> {
    let answer = await this.#order(step, options)
    for (let detours = 0; 'left' in answer; detours++) {
      const { left, isDone } = answer
      if (detours === MOST_DETOURS)
        throw new Failure(
          'conflict',
          'The tab keeps moving between sites. Call browser_tabs to see where it is.',
        )
      await this.#follow(left)
      if (!isDone && step.do !== 'look' && step.do !== 'logs')
        throw new Failure(
          'conflict',
          `The tab went to ${siteOf(left)} first, so nothing was done. Take a snapshot.`,
        )
      answer = await this.#order(step.do === 'logs' ? step : { do: 'look' }, { ...options, bytes: undefined })
    }
    const logged = answer.log?.entries.map(({ page }) => page) ?? []
    const read = [answer.url, ...answer.frames, ...logged, ...(answer.download ? [answer.download.url] : [])]
    if (!read.every((url) => this.covers(url))) throw endedFailure()
    this.#context.noteOutcome({ url: bareAddress(answer.url) })
    answer.notes.push(...(this.#sites.takeNotes?.() ?? []))
    return answer
  }

  async #order(step: BrowserStep, { waitFor, waitMs, bytes }: StepOptions): Promise<PageState | OutOfScope> {
    const { client, deadline, signal } = this.#context
    const ended = new AbortController()
    const check = (): void => {
      if (!this.#places.every((url) => this.covers(url))) ended.abort(endedFailure())
    }
    const stopChecking = this.#sites.changed.on(check)
    check()
    try {
      const terms = { tab: this.handle.tab, step, waitFor, waitMs, until: deadline }
      const options = { once: this.#once, signal: AbortSignal.any([signal, ended.signal]), bytes }
      return await this.handle.profile.order(client.id, 'step', terms, options)
    } finally {
      stopChecking()
    }
  }

  async #follow(left: string): Promise<void> {
    const { profile, tab } = this.handle
    const url = bareAddress(left)
    const site = siteOf(url)
    try {
      await this.#permit({ ...this.#sites.actionOn(url), hasLeft: true }, `follow a page to ${site}`)
      this.#places = [url]
    } catch (error) {
      const { code, message } = toFailure(error)
      if (code === 'approval_pending') {
        // The usual advice, to send the same call again, would repeat the step.
        throw new Failure(
          code,
          `The page is going to ${site}, and the tab is paused until the user answers in Drawbridge. Tell them, then call browser_snapshot with tab_id ${tabIdOf(this.handle)}. Do not repeat this call.`,
        )
      }
      await profile.order(this.#context.client.id, 'stay', { tab }).catch(expected('The tab may be closed'))
      throw new Failure(code, `The page tried to go to ${site}, outside your sites. ${message}`)
    }
  }

  async #permit(action: SiteAction, summary: string): Promise<void> {
    this.#note(action, await this.#context.permit(action, summary))
  }

  #note(action: SiteAction, { answered, grantId, entries }: Allow): void {
    if (answered && !grantId && !entries) this.#once.push(...patternsAsked(action))
  }
}

function endedFailure(): Failure {
  return new Failure('denied', 'Your access to this site has ended. Call again to ask the user.')
}
