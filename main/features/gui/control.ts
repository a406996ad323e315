// Gives one call at a time the keyboard and the pointer, and takes them back the moment that it may not go on.

import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { RunContext } from '../../core/gate/tool.ts'
import type { Needs } from '../../core/needs.ts'
import { type AppAction, decideApp } from '../../core/permissions/app.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import type { Backend, Input, Picture, Refusal, Target } from './backend.ts'
import type { Screen } from './screen.ts'
import { inputsOf, type Step } from './steps.ts'

export interface GuiPlan extends AppAction {
  windowId: number
  steps: readonly Step[]
  screenshot: boolean
}

type Parts = Needs<'grants' | 'requests' | 'settings' | 'clients' | 'policies'>

const LONGEST_SUSPENSION_MS = 30_000
/** A short call would otherwise only flash it. */
const INDICATOR_LINGERS_MS = 1500
/** For the app to react, such as by opening a dialog, before the next input is checked. */
const PAUSE_MS = { text: 2, key: 40, click: 80, scroll: 40 }
/** A window manager holds the pointer for a moment at each click, and a finger takes a moment to lift. */
const PATIENCE_MS = 2000
const CHECK_EVERY_MS = 50

export class Control {
  readonly #parts: Parts
  readonly #backend: Backend
  readonly #screen: Screen
  readonly #queue = pLimit(1)
  #linger: NodeJS.Timeout | undefined

  constructor(parts: Parts, backend: Backend, screen: Screen) {
    this.#parts = parts
    this.#backend = backend
    this.#screen = screen
  }

  /** Gives the screenshot, if the plan has one. A Failure says how many steps were done. */
  perform(plan: GuiPlan, context: RunContext, indicator: string): Promise<Picture | null> {
    return this.#queue(() => this.#perform(plan, context, indicator))
  }

  async #perform(plan: GuiPlan, context: RunContext, indicator: string): Promise<Picture | null> {
    const backend = this.#backend
    const clearance = (): Promise<void> => this.#waitUntilInputAllowed(plan, context)
    let target: Target = { id: plan.windowId, executable: plan.executable }
    let done = 0
    let hasBegun = false
    try {
      await clearance()
      clearTimeout(this.#linger)
      await this.#screen.showIndicator(indicator)
      await clearance()
      if (plan.steps.length > 0) this.#parts.settings.markExposed()
      // The only time that the focus is taken from another app. After this, losing it ends the call.
      unlessRefused(await backend.focus(target, true))

      for (const step of plan.steps) {
        if ('wait' in step) await this.#wait(step.wait, clearance)
        if ('focus' in step) {
          target = { ...target, id: step.focus === true ? plan.windowId : step.focus }
          await clearance()
          unlessRefused(await backend.focus(target, false))
        }
        for (const input of inputsOf(step, backend.charactersAtOnce)) {
          await this.#send(target, input, clearance)
          hasBegun = true
          await sleep(PAUSE_MS[input.kind])
        }
        hasBegun = false
        context.noteOutcome({ steps_done: ++done })
        context.progress({ progress: done, total: plan.steps.length })
      }
      if (!plan.screenshot) return null
      await clearance()
      const picture = unlessRefused(await backend.capture(target))
      this.#assertAllowed(plan, context)
      return picture
    } catch (error) {
      if (context.signal.aborted || plan.steps.length === 0) throw error
      const { code, message } = toFailure(error)
      const progress = `${done} of ${plan.steps.length} steps were done${hasBegun ? ', and part of the next' : ''}.`
      throw new Failure(code, `${message} ${progress}`)
    } finally {
      clearTimeout(this.#linger)
      this.#linger = setTimeout(() => this.#screen.hideIndicator(), INDICATOR_LINGERS_MS).unref()
    }
  }

  async #send(target: Target, input: Input, clearance: () => Promise<void>): Promise<void> {
    for (let waited = 0; ; waited += CHECK_EVERY_MS) {
      await clearance()
      this.#parts.settings.markExposed()
      const refusal = await this.#backend.send(target, input)
      if (!refusal?.mayPass || waited >= PATIENCE_MS) return void unlessRefused(refusal)
      await sleep(CHECK_EVERY_MS)
    }
  }

  async #wait(ms: number, clearance: () => Promise<void>): Promise<void> {
    for (const end = performance.now() + ms; performance.now() < end; await clearance())
      await sleep(Math.min(CHECK_EVERY_MS, end - performance.now()))
  }

  /** Settles when input may be sent now, and throws when the call is over. */
  async #waitUntilInputAllowed(plan: GuiPlan, context: RunContext): Promise<void> {
    const { requests } = this.#parts
    const giveUpAt = Math.min(context.deadline, Date.now() + LONGEST_SUSPENSION_MS)
    for (this.#assertAllowed(plan, context); requests.count > 0; this.#assertAllowed(plan, context)) {
      if (Date.now() >= giveUpAt) {
        throw new Failure(
          'denied',
          'GUI input is suspended while a request is waiting. Ask the user to answer it, then call again.',
        )
      }
      await sleep(CHECK_EVERY_MS)
    }
    if (Date.now() >= context.deadline)
      throw new Failure('unavailable', 'The call ran out of time. Send the remaining steps in a new call.')
  }

  #assertAllowed(plan: GuiPlan, { signal, decision, client: { id } }: RunContext): void {
    const { grants, clients, policies } = this.#parts
    signal.throwIfAborted()
    const client = clients.get(id)
    const isAllowed = decision.grantId
      ? grants.isLive(decision.grantId)
      : client && decideApp(plan, policies.of(client), []).verdict === 'allow'
    if (!isAllowed)
      throw new Failure('denied', 'The permission for this app has ended. Call again to ask the user.')
  }
}

function unlessRefused<T extends Picture | null>(result: T | Refusal): T {
  if (result && 'refused' in result)
    throw new Failure('denied', `${result.refused} Look at the window again before you go on.`)
  return result
}
