// The browser profiles that are connected. Each is attested and paired like any client, and can only answer orders.

import type { Needs } from '../../core/needs.ts'
import { Signal } from '../../lib/signal.ts'
import type { LineHandler, LineLink } from '../../model/bridge.ts'
import type { Peer } from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import { messageSchema } from './answers.ts'
import { goneFailure, Profile } from './profile.ts'
import { PROTOCOL_VERSION } from './protocol.ts'
import type { Sites } from './sites.ts'

type Parts = Needs<'clients' | 'grants' | 'killSwitch' | 'notices'>

const OUTDATED_NOTICE = 'browser-outdated'
const RELOAD = 'open chrome://extensions and press Reload on Drawbridge'

export interface TabHandle {
  profile: Profile
  tab: number
}

export class Profiles {
  readonly changed = new Signal()
  readonly #core: Parts
  readonly #sites: Sites
  /** Each connection that has said hello, with its way to stop counting as present once it is paired. */
  readonly #connected = new Map<Profile, (() => void) | null>()
  /** The connections of extensions from another release. */
  readonly #outdated = new Set<LineLink>()

  constructor(core: Parts, sites: Sites) {
    this.#core = core
    this.#sites = sites
    core.clients.changed.on(() => this.#admit())
    core.clients.removed.on(({ id }) => this.#closeAll((profile) => profile.id === id))
    // The kill switch ends a request to pair, and the extension asks again when it reconnects.
    core.killSwitch.changed.on(() => {
      if (!core.killSwitch.state) this.#closeAll((profile) => !this.#connected.get(profile))
    })
    sites.changed.on(() => {
      for (const profile of this.paired) profile.updateScopes()
    })
  }

  get paired(): Profile[] {
    return [...this.#connected].flatMap(([profile, leave]) => (leave ? [profile] : []))
  }

  /** What a client is told while no profile is paired and connected. */
  whyNone(): Failure {
    if (this.#outdated.size === 0) return goneFailure()
    return new Failure(
      'unavailable',
      `The browser's extension is from another release of Drawbridge. Ask the user to ${RELOAD}.`,
    )
  }

  /** Where new tabs open: the profile that connected last. */
  get latest(): Profile {
    const profile = this.paired.at(-1)
    if (!profile) throw this.whyNone()
    return profile
  }

  find(tabId: string): TabHandle {
    const handle = handleOf(tabId, this.paired)
    if (!handle) throw new Failure('not_found', 'You have no such tab. Call browser_tabs.')
    return handle
  }

  accept(peer: Peer, link: LineLink): LineHandler {
    let profile: Profile | undefined
    let state: 'new' | 'greeted' | 'closed' = 'new'
    const greet = async (name: string): Promise<void> => {
      state = 'greeted'
      const { id } = await this.#core.clients.meet(peer, name, 'browser')
      if (state !== 'greeted') return
      profile = new Profile(id, link, (clientId) => this.#sites.scopeOf(clientId))
      this.#connected.set(profile, null)
      this.#admit()
      if (!this.#connected.get(profile)) profile.send({ type: 'status', status: 'unpaired' })
    }
    return {
      onMessage: (given) => {
        const message = messageSchema.safeParse(given).data
        if (message?.type === 'stopped' && profile) this.#stopAgents(profile)
        else if (message && 'id' in message && profile) profile.hear(message)
        else if (message?.type !== 'hello' || state !== 'new') link.close()
        else if (message.version !== PROTOCOL_VERSION) this.#turnAway(link)
        else greet(message.name).catch(() => link.close())
      },
      onClose: () => {
        state = 'closed'
        if (this.#outdated.delete(link) && this.#outdated.size === 0)
          this.#core.notices.dismiss(OUTDATED_NOTICE)
        this.#closeAll((one) => one === profile)
      },
    }
  }

  #turnAway(link: LineLink): void {
    link.send({ type: 'status', status: 'outdated' })
    if (this.#outdated.size === 0)
      this.#core.notices.show({
        id: OUTDATED_NOTICE,
        tone: 'warning',
        title: 'Reload the browser extension',
        lines: [`It is from another release of Drawbridge. To let clients use the browser again, ${RELOAD}.`],
      })
    this.#outdated.add(link)
  }

  #stopAgents(profile: Profile): void {
    if (this.paired.includes(profile))
      this.#core.grants.revokeAll('the user, in the browser', ({ scope }) => scope.kind === 'sites')
  }

  #admit(): void {
    const { clients } = this.#core
    for (const [profile, leave] of this.#connected) {
      if (leave || (clients.get(profile.id)?.pairedAt ?? null) === null) continue
      this.#connected.set(profile, clients.connect(profile.id))
      profile.send({ type: 'status', status: 'paired' })
      this.changed.emit()
    }
  }

  #closeAll(matches: (profile: Profile) => boolean): void {
    for (const [profile, leave] of this.#connected) {
      if (!matches(profile)) continue
      this.#connected.delete(profile)
      profile.close()
      leave?.()
      if (leave) this.changed.emit()
    }
  }
}

/** Browsers number their tabs alike, so the id names the profile too. */
export function tabIdOf({ profile, tab }: TabHandle): string {
  return `tab_${profile.id.slice(-4)}-${tab}`
}

/** Null unless the id names a tab of one of these profiles. */
export function handleOf(tabId: string, profiles: readonly Profile[]): TabHandle | null {
  const tab = Number(/-(\d{1,10})$/.exec(tabId)?.[1])
  const profile = profiles.findLast((one) => tabIdOf({ profile: one, tab }) === tabId)
  return profile && !Number.isNaN(tab) ? { profile, tab } : null
}
