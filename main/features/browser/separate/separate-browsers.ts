// Gives each client a browser for its own dev servers, and ends it when nothing allows it any more.
import { rmSync } from 'node:fs'
import type { Needs } from '../../../core/needs.ts'
import { allowSeparateBrowser, isOwnServer } from '../../../core/permissions/own-server.ts'
import type { Bridge } from '../../../model/bridge.ts'
import type { Client } from '../../../model/client.ts'
import { Failure } from '../../../model/failure.ts'
import type { Profile } from '../profile.ts'
import { handleOf, type TabHandle } from '../profiles.ts'
import type { SiteRules } from '../sites.ts'
import { findProgram } from './launch.ts'
import { type BrowserParts, linkFolders, SeparateBrowser } from './separate-browser.ts'

export type SeparateParts = BrowserParts &
  Needs<'settings' | 'killSwitch' | 'grants' | 'clients' | 'policies'>

interface Running {
  profile: Profile
  sites: SiteRules
}

export class SeparateBrowsers {
  readonly #core: SeparateParts
  readonly #bridge: Bridge
  readonly #browsers = new Map<string, SeparateBrowser>()

  /** @param access Its signal fires whenever a client's grants or settings may have changed. */
  constructor(core: SeparateParts, bridge: Bridge, access: Pick<SiteRules, 'changed'>) {
    this.#core = core
    this.#bridge = bridge
    rmSync(linkFolders(core), { recursive: true, force: true })
    access.changed.on(() => {
      for (const [clientId, browser] of this.#browsers) {
        if (this.isAllowed(clientId)) continue
        this.#browsers.delete(clientId)
        browser.end()
      }
    })
  }

  isAvailableTo(client: Client): boolean {
    return this.#core.policies.of(client).connections === 'hosts' && !!findProgram(this.#core.paths)
  }

  isAllowed(clientId: string): boolean {
    const { clients, policies, grants, killSwitch } = this.#core
    const client = clients.get(clientId)
    return !!client && !killSwitch.state && !!allowSeparateBrowser(policies.of(client), grants.of(clientId))
  }

  /** The client's ports, if the address is on one of them and the client can have a separate browser. */
  async portsIfServed(client: Client, url: string): Promise<number[] | null> {
    const ports = this.isAvailableTo(client) ? await this.#core.network.listeningPorts(client.id) : []
    return isOwnServer(url, ports) ? ports : null
  }

  /** Gives the client's browser, once that runs and can reach the address. */
  async start(clientId: string, url: string): Promise<Running> {
    const program = findProgram(this.#core.paths)
    if (!program || !this.isAllowed(clientId))
      throw new Failure('denied', 'You can no longer use the separate browser.')
    let browser = this.#browsers.get(clientId)
    if (!browser || browser.hasEnded) {
      browser = new SeparateBrowser(this.#core, this.#bridge, clientId, program)
      this.#browsers.set(clientId, browser)
    }
    const profile = await browser.ready
    await this.#core.network.isServing(clientId, Number(new URL(url).port))
    return use(browser, profile)
  }

  async running(clientId: string): Promise<Running | null> {
    const browser = this.#browsers.get(clientId)
    return browser?.profile && !browser.hasEnded ? use(browser, browser.profile) : null
  }

  async findTab(clientId: string, tabId: string): Promise<{ handle: TabHandle; sites: SiteRules } | null> {
    const browser = this.#browsers.get(clientId)
    const handle = browser?.profile && handleOf(tabId, [browser.profile])
    return handle ? { handle, sites: (await use(browser, handle.profile)).sites } : null
  }
}

async function use(browser: SeparateBrowser, profile: Profile): Promise<Running> {
  browser.touch()
  await browser.sites.refresh()
  return { profile, sites: browser.sites }
}
