// Which tab is whose, and what each client may reach. A client's tabs sit in a group of its own.

import { isWithin, type SiteScope } from '../../main/core/permissions/site-pattern.ts'
import type { ClientScope, Place, TabInfo } from '../../main/features/browser/protocol.ts'
import { Failure } from '../../main/model/failure.ts'
import { addressOf, Tab } from './tab.ts'

const MOST_TABS = 30
const NOTHING: ClientScope = { allow: [], never: [], granted: [] }

interface Owner {
  client: string
  group?: number
}

export class Tabs {
  readonly #onChange: () => void
  readonly #scopes = new Map<string, ClientScope>()
  /** The tabs that are worked in, the user's among them. */
  readonly #taken = new Map<number, Tab>()
  /** The tabs that clients opened. Session storage keeps this through a restart of the worker. */
  #owners: Record<number, Owner> = {}
  /** Each window's active tab, and the one before it. */
  readonly #active = new Map<number, number[]>()
  readonly #loaded: Promise<void>

  constructor(onChange: () => void) {
    this.#onChange = onChange
    this.#loaded = this.#load()
    chrome.debugger.onEvent.addListener(({ tabId = -1, sessionId }, method, params) =>
      this.#taken.get(tabId)?.hear(sessionId, method, params),
    )
    chrome.debugger.onDetach.addListener(({ tabId = -1 }) => void this.#taken.get(tabId)?.release())
    chrome.tabs.onActivated.addListener(({ tabId, windowId }) => {
      this.#active.set(windowId, [tabId, ...(this.#active.get(windowId) ?? []).slice(0, 1)])
      this.#taken.get(tabId)?.guard.handOver()
    })
    chrome.tabs.onRemoved.addListener((id) => void this.#forget(id))
    chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) => {
      const opener = this.#taken.get(sourceTabId)
      if (opener) opener.popups.push(this.#adopt(opener, tabId).catch(() => null))
    })
  }

  get isActive(): boolean {
    return this.#taken.values().some((tab) => tab.isAttached)
  }

  setScope(client: string, scope: ClientScope): void {
    if (JSON.stringify(scope) === JSON.stringify(this.#scopes.get(client))) return
    this.#scopes.set(client, scope)
    for (const tab of this.#taken.values()) if (tab.client === client) void tab.reconsider()
  }

  dropScopes(): void {
    this.#scopes.clear()
    for (const tab of this.#taken.values()) void tab.release()
  }

  async list(client: string): Promise<TabInfo[]> {
    await this.#loaded
    return (await chrome.tabs.query({}))
      .filter((tab) => this.#sees(client, tab))
      .map(({ id = -1, url = '', title = '' }) => ({ tab: id, url, title, isUsers: !this.#owners[id] }))
  }

  async create(client: string, title: string): Promise<number> {
    if ((await this.list(client)).filter(({ isUsers }) => !isUsers).length >= MOST_TABS)
      throw new Failure('too_large', `You have ${MOST_TABS} tabs open. Close some with browser_close.`)
    const url = 'about:blank'
    const windows = await chrome.windows.getAll({ windowTypes: ['normal'] })
    if (windows.length === 0) await chrome.windows.create({ url, state: 'minimized' })
    const { id = -1 } = await chrome.tabs.create({ url, active: false })
    await this.#own(client, id, title)
    return id
  }

  async locate(client: string, id: number, ref?: string): Promise<Place> {
    const url = addressOf(await this.#find(client, id))
    const tab = this.#taken.get(id)
    const paused = tab?.guard.pausedOn
    return {
      url: paused ?? url,
      isUsers: !this.#owners[id],
      isPaused: paused !== undefined,
      element: ref === undefined ? undefined : tab?.refs.describe(ref),
    }
  }

  async take(client: string, id: number): Promise<Tab> {
    await this.#find(client, id)
    return this.#tabOf(client, id)
  }

  async close(client: string, id: number): Promise<void> {
    await this.#find(client, id)
    if (!this.#owners[id]) throw new Failure('denied', "That is the user's own tab, which only they close.")
    const tab = this.#taken.get(id)
    if (tab) tab.isClosing = true
    await chrome.tabs.remove(id)
  }

  #tabOf(client: string, id: number): Tab {
    const isUsers = !this.#owners[id]
    const known = this.#taken.get(id)
    if (known?.client === client) return known
    if (known?.isInUse) throw new Failure('not_found', 'You have no such tab. Call browser_tabs.')
    const tab = new Tab({
      id,
      client,
      isUsers,
      scope: () => this.#scope(client, isUsers),
      onChange: this.#onChange,
    })
    this.#taken.set(id, tab)
    return tab
  }

  #scope(client: string, isUsers: boolean): SiteScope {
    const { allow, granted, never } = this.#scopes.get(client) ?? NOTHING
    return { allow: isUsers ? granted : allow, never }
  }

  #sees(client: string, { id = -1, url = '' }: chrome.tabs.Tab): boolean {
    const owner = this.#owners[id]
    if (owner) return owner.client === client
    const taken = this.#taken.get(id)
    return (!taken?.isInUse || taken.client === client) && isWithin(this.#scope(client, true), url)
  }

  async #find(client: string, id: number): Promise<chrome.tabs.Tab> {
    await this.#loaded
    const tab = await chrome.tabs.get(id).catch(() => null)
    if (tab && this.#sees(client, tab)) return tab
    throw new Failure('not_found', 'You have no such tab. Call browser_tabs.')
  }

  async #own(client: string, id: number, title = 'Agent'): Promise<void> {
    const owner: Owner = { client }
    this.#owners[id] = owner
    // In turn, or two tabs opened at once would each start a group.
    await navigator.locks.request('groups', async () => {
      const groups = await chrome.tabGroups.query({})
      const isLive = (other: Owner): boolean => groups.some((group) => group.id === other.group)
      const groupId = Object.values(this.#owners).find(
        (other) => other.client === client && isLive(other),
      )?.group
      owner.group = await chrome.tabs.group({ tabIds: id, groupId }).catch(() => undefined)
      if (groupId === undefined && owner.group !== undefined)
        await chrome.tabGroups.update(owner.group, { title: `${title} (Drawbridge)`, color: 'blue' })
    })
    await chrome.storage.session.set({ owners: this.#owners })
  }

  /** A popup belongs to the client whose page opened it, and gives back the focus that it took. */
  async #adopt(opener: Tab, id: number): Promise<number | null> {
    if (await opener.isWithUser()) return null
    this.#owners[id] = { client: opener.client }
    const [popup, { windowId }] = await Promise.all([chrome.tabs.get(id), chrome.tabs.get(opener.id)])
    const before = this.#active.get(windowId)?.find((other) => other !== id)
    if (popup.windowId !== windowId) await chrome.tabs.move(id, { windowId, index: -1 }).catch(() => {})
    if (popup.active && before !== undefined) await chrome.tabs.update(before, { active: true })
    await this.#own(opener.client, id)
    return id
  }

  async #load(): Promise<void> {
    const { owners = {} } = await chrome.storage.session.get<{ owners?: Record<number, Owner> }>('owners')
    this.#owners = owners
    for (const { id = -1, windowId } of await chrome.tabs.query({ active: true }))
      this.#active.set(windowId, [id])
    // An earlier worker's attachments outlive it, and would hold each navigation with nobody to answer.
    for (const { attached, tabId } of await chrome.debugger.getTargets())
      if (attached && tabId !== undefined) await chrome.debugger.detach({ tabId }).catch(() => {})
  }

  async #forget(id: number): Promise<void> {
    await this.#loaded
    await this.#taken.get(id)?.release()
    this.#taken.delete(id)
    if (!this.#owners[id]) return
    delete this.#owners[id]
    await chrome.storage.session.set({ owners: this.#owners })
  }
}
