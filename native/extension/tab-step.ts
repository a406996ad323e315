// One step in one tab. The scope is checked against the documents as they are, before each act and each read.
import type { BrowserStep, Orders, OutOfScope, PageState } from '../../main/features/browser/protocol.ts'
import { Failure } from '../../main/model/failure.ts'
import { command, pause } from './devtools.ts'
import { type Frame, framesOf, onNode, type PageNode } from './frames.ts'
import { isInPage } from './in-page.ts'
import { blankCookies } from './logged-cookies.ts'
import { look } from './look.ts'
import { take } from './steps.ts'
import type { Tab } from './tab.ts'
import { assertNoPdf, leaveUnreadable, whyUnreadable } from './unreadable.ts'

const POLL_MS = 25

export interface StepRequest {
  once: readonly string[]
  signal: AbortSignal
  chunks: string[]
}

/** Ends a step whose tab is paused, shows a dialog, or is outside the scope. */
class Interrupted extends Error {}

export class TabStep {
  readonly tab: Tab
  /** Epoch ms. */
  readonly deadline: number
  hasActed = false
  readonly #signal: AbortSignal

  constructor(tab: Tab, deadline: number, signal: AbortSignal) {
    this.tab = tab
    this.deadline = deadline
    this.#signal = signal
  }

  /** The top frame is in scope, or this throws. */
  async frames(): Promise<[Frame, ...Frame[]]> {
    const frames = await framesOf(this.tab)
    this.assertOpen(frames[0])
    return frames
  }

  assertOpen(top: Frame): void {
    this.#signal.throwIfAborted()
    if (!top.isOpen) throw new Interrupted()
  }

  /** The last thing before an act: the frame still holds the same document, and that is in scope. */
  async check({ id, loaderId }: Pick<Frame, 'id' | 'loaderId'>): Promise<Frame> {
    const frame = (await this.frames()).find((now) => now.id === id && now.loaderId === loaderId)
    if (!frame) throw new Failure('not_found', 'The page has changed since that snapshot. Take a new one.')
    if (!frame.isOpen) throw new Failure('denied', 'That element is in a frame outside your sites.')
    return frame
  }

  async find(name: string): Promise<PageNode> {
    const ref = this.tab.refs.get(name)
    const frame = ref && (await this.check({ id: ref.frameId, loaderId: ref.loaderId }))
    const node = ref && frame && { frame, backendNodeId: ref.backendNodeId }
    if (node && (await onNode(node, isInPage).catch(() => false))) return node
    throw new Failure('not_found', `The page has no element ${name} now. Take a new snapshot.`)
  }

  async input(frame: Frame, method: string, ...events: Record<string, unknown>[]): Promise<void> {
    const { session } = await this.check(frame)
    this.hasActed = true
    await Promise.all(events.map((event) => command(session, method, event)))
  }

  /** Null if it has not come in time. */
  async until<T>(
    probe: () => T | Promise<T>,
    withinMs = Number.POSITIVE_INFINITY,
  ): Promise<NonNullable<T> | null> {
    const end = Math.min(this.deadline, Date.now() + withinMs)
    for (;;) {
      this.#signal.throwIfAborted()
      const found = await probe()
      if (found) return found
      if (Date.now() >= end) return null
      await pause(POLL_MS)
    }
  }
}

export function visit(
  tab: Tab,
  order: Orders['step']['takes'],
  request: StepRequest,
): Promise<PageState | OutOfScope> {
  return tab.work(request.once, async () => {
    const ended = new AbortController()
    const visit = new TabStep(tab, order.until, AbortSignal.any([request.signal, ended.signal]))
    try {
      const state = await carryOut(visit, order, request).catch((error: unknown) =>
        error instanceof Interrupted ? interruption(visit) : unreadablePage(visit, order.step, error),
      )
      return 'left' in state ? state : { ...state, logged: tab.log.countNew() }
    } finally {
      ended.abort()
    }
  })
}

async function carryOut(
  visit: TabStep,
  order: Orders['step']['takes'],
  request: StepRequest,
): Promise<PageState> {
  const { tab } = visit
  request.signal.throwIfAborted()
  const step = await leaveUnreadable(tab, order.step)
  if (step.do === 'navigate') await tab.guard.drop()
  else if (!tab.covers(await tab.address())) throw new Interrupted()
  if (step.do === 'logs') return readLog(tab)
  await assertNoPdf(tab)
  await tab.attach()
  await tab.guard.resume()
  if (step.do === 'accept' || step.do === 'dismiss') await answerDialog(visit, step)
  else if (tab.dialog && step.do !== 'look')
    throw new Failure('conflict', 'The page shows a dialog. Answer it first, with accept or dismiss.')

  const work = async (): Promise<PageState> => {
    const gained = await take(visit, step, request.chunks)
    if (step.do !== 'look' && step.do !== 'screenshot') visit.hasActed = true
    const state = await look(visit, order)
    await assertNoPdf(tab)
    return { ...state, ...gained }
  }
  // A page answers nothing while it shows a dialog or its navigation is held.
  const stopped = async (): Promise<never> => {
    while (!(await visit.until(async () => tab.dialog ?? tab.guard.pausedOn ?? assertNoPdf(tab))))
      await pause(POLL_MS)
    throw new Interrupted()
  }
  return Promise.race([stopped(), work()])
}

/** It asks nothing of the page, which may hang or show a dialog. */
async function readLog(tab: Tab): Promise<PageState> {
  // A tab that cannot be attached to still has what was logged before.
  await tab.attach().catch(() => {})
  // In the user's browser this then fails, since the log may hold cookies.
  await blankCookies(tab)
  const { sources, ...log } = tab.log.read()
  return { url: await tab.address(), title: '', frames: sources, lines: [], notes: [], log }
}

/** Says why the browser has sent the debugger away, if that is what the error comes from. */
async function unreadablePage(
  visit: TabStep,
  step: BrowserStep,
  error: unknown,
): Promise<PageState | OutOfScope> {
  const { tab, hasActed } = visit
  const why = await whyUnreadable(tab, error)
  if (!why) throw error
  const url = await tab.address()
  if (!tab.covers(url)) return { left: url, isDone: hasActed }
  if (!hasActed && step.do !== 'look') throw new Failure('unavailable', why)
  return { url, title: '', frames: [], lines: [], notes: [why] }
}

async function answerDialog(visit: TabStep, step: { do: string; text?: string }): Promise<void> {
  const { tab } = visit
  if (!tab.dialog) throw new Failure('not_found', 'The page shows no dialog.')
  const accept = step.do === 'accept'
  if (accept && !isDialogInScope(tab))
    throw new Failure('denied', 'That dialog is from a frame outside your sites. You can only dismiss it.')
  tab.dialog = null
  visit.hasActed = true
  await command(tab.root, 'Page.handleJavaScriptDialog', { accept, promptText: step.text })
}

function isDialogInScope(tab: Tab): boolean {
  return tab.dialog !== null && (tab.dialog.url === 'about:srcdoc' || tab.covers(tab.dialog.url))
}

async function interruption({ tab, hasActed }: TabStep): Promise<PageState | OutOfScope> {
  const url = await tab.address()
  if (!tab.dialog || !tab.covers(url)) return { left: url, isDone: hasActed }
  const text = isDialogInScope(tab) ? JSON.stringify(tab.dialog.message.slice(0, 2000)) : '(not granted)'
  const notes = ['The page waits for its dialog. Answer it with browser_act: accept or dismiss.']
  return { url, title: '', frames: [], lines: [`${tab.dialog.type} dialog ${text}`], notes }
}
