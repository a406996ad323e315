// Holds a tab's navigation out of its scope before the request, with the user's cookies, is sent.
import { command, type Events, type Session } from './devtools.ts'

type Paused = Events['Fetch.requestPaused']

interface Guarded {
  root: Session
  covers(url: string): boolean
  isWithUser(): Promise<boolean>
}

export class NavigationGuard {
  readonly #tab: Guarded
  #paused: Paused | null = null

  constructor(tab: Guarded) {
    this.#tab = tab
  }

  get pausedOn(): string | undefined {
    return this.#paused?.request.url
  }

  /** Each hop of a redirect comes here by itself. */
  async judge(paused: Paused, isTop: boolean): Promise<void> {
    const mayGo = !isTop || this.#tab.covers(paused.request.url) || (await this.#tab.isWithUser())
    if (isTop) void this.drop()
    if (mayGo) await this.#answer('Fetch.continueRequest', paused)
    else this.#paused = paused
  }

  /** Lets the navigation go on if the scope has come to cover it. */
  async resume(): Promise<void> {
    if (this.#paused && this.#tab.covers(this.#paused.request.url)) await this.#end('Fetch.continueRequest')
  }

  /** The user has switched to the tab. The client still sees nothing of it until it is back in scope. */
  handOver(): void {
    void this.#end('Fetch.continueRequest')
  }

  /** Leaves the tab on the page that it had. */
  drop(): Promise<void> {
    return this.#end('Fetch.failRequest', { errorReason: 'Aborted' })
  }

  async #end(method: string, params = {}): Promise<void> {
    const paused = this.#paused
    this.#paused = null
    if (paused) await this.#answer(method, paused, params)
  }

  async #answer(method: string, { requestId }: Paused, params = {}): Promise<void> {
    // The page may have given the navigation up meanwhile.
    await command(this.#tab.root, method, { requestId, ...params }).catch(() => {})
  }
}
