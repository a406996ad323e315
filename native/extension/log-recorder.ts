// Turns the debugger's events into a tab's log. Of a request it takes the method, the address and how it
// ended, and never a header or a body.
import type { LogEntry } from '../../main/features/browser/protocol.ts'
import { describeCall, describeException } from './console-text.ts'
import { command, type Event, type Events, type FrameTree, type Session } from './devtools.ts'
import { LogSources, originOf } from './log-sources.ts'
import type { PageLog } from './page-log.ts'
import { isSeparateBrowser } from './separate.ts'

const MOST_REQUESTS = 1000
const LEVELS: Record<string, LogEntry['kind']> = { error: 'error', assert: 'error', warning: 'warning' }
const UNSAID = new Set(['endGroup', 'clear', 'profile', 'profileEnd'])

export class LogRecorder {
  readonly #log: PageLog
  readonly #isUsers: boolean
  /** The latest requests by id. One that has failed is null. */
  readonly #requests = new Map<string, { line: string; sources: string[] } | null>()
  #sources = new LogSources()
  #attachedAt = 0
  /** The browser tells a new listener of earlier messages too. Those before this time are left out. */
  #since = 0

  constructor(log: PageLog, isUsers: boolean) {
    this.#log = log
    this.#isUsers = isUsers
  }

  begin(): void {
    this.#attachedAt = Date.now()
    if (this.#isUsers) this.#since = this.#attachedAt + 1
  }

  end(): void {
    this.#since = Date.now()
    this.#sources = new LogSources()
    this.#requests.clear()
  }

  listenTo(session: Session): Promise<unknown> {
    const sources = this.#sources
    return Promise.all([
      command<{ frameTree: FrameTree }>(session, 'Page.getFrameTree').then(({ frameTree }) =>
        sources.addTree(session.sessionId ?? '', frameTree),
      ),
      command(session, 'Runtime.enable'),
      command(session, 'Log.enable'),
      command(session, 'Network.enable', {
        maxTotalBufferSize: 1,
        maxResourceBufferSize: 1,
        maxPostDataSize: 1,
      }),
    ])
  }

  /** @param session Empty for the tab's own. */
  hear(session: string, event: Event): void {
    const sources = this.#sources
    sources.hear(session, event)
    if (event.method === 'Runtime.consoleAPICalled' && !UNSAID.has(event.type)) {
      const from = sources.ofContext(session, event.executionContextId)
      this.#addMessage(LEVELS[event.type] ?? 'log', describeCall(event.args), from, event.timestamp)
    } else if (event.method === 'Runtime.exceptionThrown') {
      const from = sources.ofContext(session, event.exceptionDetails.executionContextId)
      this.#addMessage('uncaught', describeException(event.exceptionDetails), from, event.timestamp)
    } else if (event.method === 'Log.entryAdded') {
      this.#addBrowserMessage(event.entry, sources.ofSession(session))
    } else if (event.method === 'Page.frameNavigated' && event.type === 'BackForwardCacheRestore') {
      this.#since = Date.now()
    } else if (event.method === 'Network.requestWillBeSent') {
      this.#open(event)
    } else if (event.method === 'Network.responseReceived' && event.response.status >= 400) {
      this.#fail(event.requestId, `status ${event.response.status}`)
    } else if (event.method === 'Network.loadingFailed' && !event.canceled) {
      const cause = [event.errorText, event.blockedReason, event.corsErrorStatus?.corsError].filter(Boolean)
      this.#fail(event.requestId, cause.join(', '))
    }
  }

  #addMessage(kind: LogEntry['kind'], text: string, sources: string[], time: number): void {
    if (time < this.#since) return
    // A script may have changed the page's path since an earlier message, so that takes the site's root too.
    const roots = time < this.#attachedAt ? sources.map((url) => `${originOf(url)}/`) : []
    this.#log.add(kind, withoutPrivateParts(text, sources), [...sources, ...roots])
  }

  /** Such as a refusal under the page's content security policy, or a WebSocket that failed. */
  #addBrowserMessage(entry: Events['Log.entryAdded']['entry'], sources: string[]): void {
    const { level, text, timestamp, url = '', networkRequestId } = entry
    const kind = LEVELS[level]
    if (!kind || isIcon(url)) return
    // This names where a redirect has led. The request's own entry gives the cause without that.
    if (text.includes('(redirected from ') && !isSeparateBrowser()) return
    if (!networkRequestId) this.#addMessage(kind, text, sources, timestamp)
    // A popup's first requests begin before the debugger arrives.
    else if (!this.#requests.has(networkRequestId))
      this.#addMessage('request', `${url}: ${text}`, sources, timestamp)
  }

  #open({ requestId, frameId, type, request: { url, method } }: Events['Network.requestWillBeSent']): void {
    const isPage = type === 'Document'
    // A redirect comes under the same id. Where it leads is not the page's to know, unless it is the page.
    if (isIcon(url) || (this.#requests.has(requestId) && !isPage)) return
    const sources = isPage ? this.#sources.ofNavigation(frameId, url) : this.#sources.ofFrame(frameId)
    const [oldest = ''] = this.#requests.keys()
    if (this.#requests.size >= MOST_REQUESTS) this.#requests.delete(oldest)
    const address = /^(http|blob)/.test(url) ? shownAddress(url, sources) : url.replace(/:.*/s, ':…')
    this.#requests.set(requestId, { line: `${method} ${address}`, sources })
  }

  #fail(requestId: string, failure: string): void {
    const request = this.#requests.get(requestId)
    if (!request) return
    this.#requests.set(requestId, null)
    this.#log.add('request', `${request.line} failed: ${failure}`, request.sources)
  }
}

/** The browser asks for it by itself. */
function isIcon(url: string): boolean {
  return url.endsWith('/favicon.ico')
}

function withoutPrivateParts(text: string, sources: readonly string[]): string {
  // An address may hold brackets and apostrophes, but one at its end belongs to the sentence.
  // A stack trace ends an address with a line and a column.
  return text.replace(/\b(?:http|ws)s?:\/\/[^\s"]*[^\s"'().,]/g, (found) => {
    const [place = ''] = /(?<=\/\/[^/]+\/.*)(:\d{1,9}){1,2}$|:$/.exec(found.slice(0, 2000)) ?? []
    return shownAddress(found.slice(0, found.length - place.length), sources) + place
  })
}

/** In the user's browser a query may hold a sign-in's code, and of another site the client learns only the name. */
function shownAddress(address: string, [page = '']: readonly string[]): string {
  const url = URL.parse(address)
  if (!url || isSeparateBrowser()) return address
  if (url.host !== URL.parse(page)?.host) return `${url.origin}/…`
  return `${url.origin}${url.pathname}${url.search && '?…'}`
}
