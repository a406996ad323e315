// Gives one call at a time the keyboard and the pointer, and takes them back the moment that it may not go on.

import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { RunContext } from '../../core/gate/tool.ts'
import type { Needs } from '../../core/needs.ts'
import { type AppAction, decideApp } from '../../core/permissions/app.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import { type Backend, type Picture, REFUSALS, type Refusal, type Target } from './backend.ts'
import type { Tree } from './elements/element.ts'
import { elementNow, operationFor } from './elements/operation.ts'
import type { WindowReader } from './elements/reader.ts'
import type { References } from './elements/references.ts'
import type { Screen } from './screen.ts'
import { type ElementStep, inputsOf, isElementStep, type Referents, refOf, type Step } from './steps.ts'
import { TypingLog } from './typing-log.ts'

export interface GuiPlan extends AppAction {
  windowId: number
  steps: readonly Step[]
  referents: Referents
  screenshot: boolean
  /** The result is to have no fields, which the client would show in place of the picture. */
  pictureOnly?: true
  /** The first line of the snapshot, if the call takes one. */
  snapshotFrom?: number
}

export interface Desktop {
  backend: Backend
  reader: WindowReader
  references: References
}

export interface Seen {
  /** The window in which the steps ended. */
  target: Target
  picture?: Picture
  tree?: Tree
}

/** Settles when input may be sent now, and tells whether it had to wait. It throws when the call is over. */
type Clearance = () => Promise<boolean>

type Parts = Needs<'audit' | 'grants' | 'requests' | 'settings' | 'clients' | 'policies'>

const LONGEST_SUSPENSION_MS = 30_000
/** A short call would otherwise only flash it. */
const INDICATOR_LINGERS_MS = 1500
/** For the app to react, such as by opening a dialog, before the next input is checked. */
const PAUSE_MS = { text: 2, key: 40, click: 80, scroll: 40, drag: 80, element: 150 }
/** A window manager holds the pointer for a moment at each click, and a finger takes a moment to lift. */
const PATIENCE_MS = 2000
const CHECK_EVERY_MS = 50

export class Control {
  readonly #parts: Parts
  readonly #desktop: Desktop
  readonly #screen: Screen
  readonly #queue = pLimit(1)
  #linger: NodeJS.Timeout | undefined

  constructor(parts: Parts, desktop: Desktop, screen: Screen) {
    this.#parts = parts
    this.#desktop = desktop
    this.#screen = screen
  }

  /** Gives what the plan looks at. A Failure says how many steps were done. */
  perform(plan: GuiPlan, context: RunContext, indicator: string): Promise<Seen> {
    return this.#queue(() => this.#perform(plan, context, indicator))
  }

  /** Settles when an app may be started. Its new window would take the focus from a request or from another call. */
  clearLaunch(action: AppAction, context: RunContext): Promise<void> {
    return this.#queue(async () => {
      await this.#waitUntilInputAllowed(action, context)
      this.#parts.settings.markExposed()
    })
  }

  async #perform(plan: GuiPlan, context: RunContext, indicator: string): Promise<Seen> {
    const { backend, reader } = this.#desktop
    const clearance: Clearance = () => this.#waitUntilInputAllowed(plan, context)
    const takesFocus = backend.followsFocus && (plan.steps.length > 0 || plan.screenshot)
    let target: Target = { id: plan.windowId, executable: plan.executable }
    let done = 0
    let hasBegun = false
    const log = new TypingLog(reader, this.#parts.audit, context)
    try {
      await clearance()
      clearTimeout(this.#linger)
      await this.#screen.showIndicator(takesFocus ? `${indicator}. Switch apps to stop.` : `${indicator}.`)
      await clearance()
      if (plan.steps.length > 0) this.#parts.settings.markExposed()
      // The only time that the focus is taken from another app. After this, losing it ends the call.
      if (takesFocus) unlessRefused(await backend.focus(target, true))

      for (const step of plan.steps) {
        if ('wait' in step) await this.#wait(step.wait, clearance)
        if ('focus' in step) {
          target = { ...target, id: step.focus === true ? plan.windowId : step.focus }
          await clearance()
          unlessRefused(await backend.focus(target, false))
        }
        await log.record(target, step, plan, async () => {
          if (isElementStep(step)) await this.#operate(target, step, plan.referents, clearance)
          for (const input of inputsOf(step, backend.charactersAtOnce)) {
            await this.#send(() => backend.send(target, input), clearance)
            hasBegun = true
            await sleep(PAUSE_MS[input.kind])
          }
        })
        hasBegun = false
        context.noteOutcome({ steps_done: ++done })
        context.progress({ progress: done, total: plan.steps.length })
      }
      const seen: Seen = { target }
      if (plan.screenshot || plan.snapshotFrom) await clearance()
      if (plan.screenshot) seen.picture = unlessRefused(await backend.capture(target))
      if (plan.snapshotFrom) seen.tree = await reader.read(target)
      if (seen.picture || seen.tree) this.#assertAllowed(plan, context)
      return seen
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

  async #operate(
    target: Target,
    step: ElementStep,
    referents: Referents,
    clearance: Clearance,
  ): Promise<void> {
    const { backend, reader, references } = this.#desktop
    const ref = refOf(step)
    const referent = referents[ref]
    if (!referent) throw new Failure('not_found', `There is no ${ref}.`)
    await this.#send(async () => {
      const element = elementNow(await reader.read(target), ref, referent)
      const operation = operationFor(step, element, references.isKnownValue(ref, element.value))
      // Reading takes a moment. If a request has held the call up since, the element may have changed.
      if (await clearance()) return { refused: REFUSALS.interrupted, mayPass: true }
      const refusal = operation && (await backend.operate(target, element, operation))
      if (!refusal && operation?.do === 'set') references.noteValue(ref, String(operation.to))
      return refusal
    }, clearance)
    await sleep(PAUSE_MS.element)
  }

  async #send(send: () => Promise<Refusal | null>, clearance: Clearance): Promise<void> {
    for (let giveUpAt: number | undefined; ; await sleep(CHECK_EVERY_MS)) {
      await clearance()
      this.#parts.settings.markExposed()
      const refusal = await send()
      giveUpAt ??= performance.now() + PATIENCE_MS
      if (!refusal?.mayPass || performance.now() >= giveUpAt) return void unlessRefused(refusal)
    }
  }

  async #wait(ms: number, clearance: Clearance): Promise<void> {
    for (const end = performance.now() + ms; performance.now() < end; await clearance())
      await sleep(Math.min(CHECK_EVERY_MS, end - performance.now()))
  }

  async #waitUntilInputAllowed(plan: AppAction, context: RunContext): Promise<boolean> {
    const { requests } = this.#parts
    const hasToWait = requests.count > 0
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
    return hasToWait
  }

  #assertAllowed(plan: AppAction, { signal, decision, client: { id } }: RunContext): void {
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
