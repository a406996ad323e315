// One tab that a client works in: the debugger's attachment to it, and what its events have told.
import { isWithin, type SiteScope } from '../../main/core/permissions/site-pattern.ts'
import { command, type DragData, type Event, type Events, type FrameTree, type Session } from './devtools.ts'
import { discard, findDownload } from './downloads.ts'
import { NavigationGuard } from './guard.ts'
import { LogRecorder } from './log-recorder.ts'
import { PageLog } from './page-log.ts'
import { Refs } from './refs.ts'

/** As long as a request waits for the user. */
const IDLE_MS = 10 * 60_000

interface TabAccess {
  id: number
  client: string
  isUsers: boolean
  scope(): SiteScope
  onChange(): void
}

export class Tab {
  readonly id: number
  readonly client: string
  readonly isUsers: boolean
  readonly root: Session
  readonly log = new PageLog((url) => this.covers(url))
  readonly guard: NavigationGuard
  readonly refs = new Refs()
  /** The sessions of frames in other processes, each with the number of `loads` at which it came. */
  readonly children = new Map<string, number>()
  readonly loading = new Set<string>()
  /** What the next snapshot tells the client. */
  readonly notes = new Set<string>()
  readonly popups: Promise<number | null>[] = []
  dialog: Events['Page.javascriptDialogOpening'] | null = null
  chooser: Events['Page.fileChooserOpened'] | null = null
  /** What the page has begun to drag. */
  dragged: DragData | null = null
  viewport: { width: number; height: number } | null = null
  /** How many documents the top frame has been given. */
  loads = 0
  /** The address of the PDF that the top frame was last given, until it is given something else. */
  pdf: string | null = null
  /** The address of the last page that a step has read. */
  lastRead: string | null = null
  /** Set by the step that waits for a download. */
  onDownload: ((url: string) => void) | null = null
  isAttached = false
  isClosing = false
  readonly #terms: TabAccess
  readonly #recorder: LogRecorder
  #topFrame = ''
  /** The running step's own patterns. Null between steps. */
  #once: readonly string[] | null = null
  #idle: ReturnType<typeof setTimeout> | undefined

  constructor(terms: TabAccess) {
    this.#terms = terms
    this.id = terms.id
    this.client = terms.client
    this.isUsers = terms.isUsers
    this.#recorder = new LogRecorder(this.log, terms.isUsers)
    this.root = { tabId: terms.id }
    this.guard = new NavigationGuard(this)
  }

  get isInUse(): boolean {
    return this.isAttached || this.#once !== null
  }

  covers(url: string): boolean {
    const { allow, never } = this.#terms.scope()
    return isWithin({ allow: [...allow, ...(this.#once ?? [])], never }, url)
  }

  async address(): Promise<string> {
    return this.guard.pausedOn ?? addressOf(await chrome.tabs.get(this.id))
  }

  /** Whether what happens in the tab is the user's doing, and so not to be held back. */
  async isWithUser(): Promise<boolean> {
    return this.#once === null && (this.#terms.isUsers || (await chrome.tabs.get(this.id)).active)
  }

  /** Runs one step at a time. */
  work<T>(once: readonly string[], step: () => Promise<T>): Promise<T> {
    return navigator.locks.request(`tab ${this.id}`, async () => {
      clearTimeout(this.#idle)
      this.#once = once
      try {
        return await step()
      } finally {
        this.#once = null
        this.#interceptChoosers(false)
        this.#idle = setTimeout(() => this.release(), IDLE_MS)
        if (this.#terms.scope().allow.length === 0 && !this.guard.pausedOn && !this.dialog)
          await this.release()
      }
    })
  }

  async attach(): Promise<void> {
    if (this.isAttached) return this.#interceptChoosers(true)
    await chrome.debugger.attach(this.root, '1.3')
    this.isAttached = true
    this.#recorder.begin()
    this.#terms.onChange()
    try {
      const { frameTree } = await command<{ frameTree: FrameTree }>(this.root, 'Page.getFrameTree')
      this.#topFrame = frameTree.frame.id
      this.pdf = pdfIn(frameTree.frame)
      await command(this.root, 'Fetch.enable', { patterns: [{ resourceType: 'Document' }] })
      await this.#prepare(this.root)
      await this.applyViewport()
    } catch (error) {
      // Half attached, it would be worked in with no guard.
      await this.release()
      throw error
    }
  }

  async applyViewport(): Promise<void> {
    const metrics = { ...this.viewport, deviceScaleFactor: 0, mobile: false }
    if (this.viewport) await command(this.root, 'Emulation.setDeviceMetricsOverride', metrics)
  }

  async stay(): Promise<void> {
    await this.guard.drop()
    await this.reconsider()
  }

  /** Lets go of a tab that the scope no longer covers. */
  async reconsider(): Promise<void> {
    const { url = '' } = await chrome.tabs.get(this.id).catch(() => ({ url: '' }))
    const isWaiting = this.guard.pausedOn !== undefined && this.#terms.scope().allow.length > 0
    if (this.#once === null && !this.covers(url) && !isWaiting) await this.release()
  }

  async release(): Promise<void> {
    if (!this.isAttached) return
    this.isAttached = false
    this.#recorder.end()
    this.dialog = null
    this.children.clear()
    this.loading.clear()
    // Detaching alone would let a held navigation go on.
    await Promise.allSettled([this.guard.drop(), chrome.debugger.detach(this.root)])
    this.#terms.onChange()
  }

  hear(sessionId: string | undefined, method: string, params: object | undefined): void {
    const event = { ...params, method } as Event
    this.#handleEvent(event, sessionId === undefined).catch(() => {})
    if (this.isAttached) this.#recorder.hear(sessionId ?? '', event)
  }

  async #handleEvent(event: Event, isRoot: boolean): Promise<unknown> {
    switch (event.method) {
      case 'Target.attachedToTarget':
        return this.#adopt(event.sessionId, event.targetInfo.type === 'iframe')
      case 'Target.detachedFromTarget':
        return this.children.delete(event.sessionId)
      case 'Fetch.requestPaused':
        return this.guard.judge(event, event.frameId === this.#topFrame)
      case 'Page.frameStartedLoading':
        return isRoot && event.frameId === this.#topFrame && this.loading.add(event.frameId)
      case 'Page.frameNavigated':
        if (event.frame.id !== this.#topFrame) return
        this.pdf = pdfIn(event.frame)
        return this.loads++
      case 'Input.dragIntercepted':
        this.dragged = event.data
        return
      case 'Page.frameStoppedLoading':
        return this.loading.delete(event.frameId)
      case 'Page.javascriptDialogOpening':
        if (this.isClosing) return command(this.root, 'Page.handleJavaScriptDialog', { accept: true })
        this.dialog = event
        return
      case 'Page.javascriptDialogClosed':
        this.dialog = null
        return
      case 'Page.fileChooserOpened':
        this.chooser = event
        return this.notes.add('The page asks for a file. Give it one with browser_file.')
      case 'Page.downloadWillBegin':
        return this.onDownload ? this.onDownload(event.url) : this.#refuseDownload(event.url)
    }
  }

  /** The browser's download folder is not among the allowed ones. */
  async #refuseDownload(url: string): Promise<void> {
    if (await this.isWithUser()) return
    this.notes.add('The page began a download, which was discarded. To keep it, use browser_file.')
    await discard((await findDownload(url)).id)
  }

  /** A new frame or worker waits until it is told to run, so that the log misses nothing of a frame's start. */
  #adopt(sessionId: string, isFrame: boolean): Promise<unknown> {
    const session = { ...this.root, sessionId }
    if (isFrame) this.children.set(sessionId, this.loads)
    return Promise.all([
      isFrame && this.#prepare(session),
      command(session, 'Runtime.runIfWaitingForDebugger'),
    ])
  }

  async #prepare(session: Session): Promise<void> {
    await Promise.all([
      command(session, 'Page.enable'),
      this.#recorder.listenTo(session),
      // Without it, a tab that has never been shown takes clicks and does nothing.
      command(session, 'Emulation.setFocusEmulationEnabled', { enabled: true }),
      command(session, 'Page.setInterceptFileChooserDialog', { enabled: this.#once !== null }),
      command(session, 'Target.setAutoAttach', {
        autoAttach: true,
        waitForDebuggerOnStart: true,
        flatten: true,
      }),
    ])
  }

  /** Whether a command failed because that frame has gone. The end of a PDF viewer's frame is not announced. */
  hasLostFrame({ sessionId }: Session, error: unknown): boolean {
    if (!sessionId) return false
    const isOfEarlierPage = this.children.get(sessionId) !== this.loads
    if (isOfEarlierPage && String(error).includes('Session with given id not found'))
      this.children.delete(sessionId)
    return !this.children.has(sessionId)
  }

  sessions(): Session[] {
    return [this.root, ...[...this.children.keys()].map((sessionId) => ({ ...this.root, sessionId }))]
  }

  /** The system's file dialog would take the focus. Between steps it is the user's to open. */
  #interceptChoosers(enabled: boolean): void {
    for (const session of this.isAttached ? this.sessions() : [])
      command(session, 'Page.setInterceptFileChooserDialog', { enabled }).catch(() => {})
  }
}

function pdfIn({ mimeType, url }: FrameTree['frame']): string | null {
  return mimeType === 'application/pdf' ? url : null
}

/** A popup has no page at first, and counts as where it is going. */
export function addressOf({ url, pendingUrl }: chrome.tabs.Tab): string {
  return (url && url !== 'about:blank' ? url : (pendingUrl ?? url)) ?? ''
}
