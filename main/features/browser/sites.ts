// Where each client may be in the browser at this moment.

import type { Needs } from '../../core/needs.ts'
import { heldSites, type SiteAction } from '../../core/permissions/site.ts'
import { matches } from '../../core/permissions/site-pattern.ts'
import { Signal } from '../../lib/signal.ts'
import type { ClientScope } from './protocol.ts'

type Parts = Needs<'settings' | 'grants' | 'clients' | 'policies' | 'killSwitch'>

const LOOPBACK = ['127.0.0.1', '*.localhost', '[::1]', '0.0.0.0', '[::ffff:127.0.0.1]']

/** Where clients may be in one browser. */
export interface SiteRules {
  readonly changed: Signal
  scopeOf(clientId: string, once?: readonly string[]): ClientScope
  actionOn(url: string): SiteAction
  /** What the client has not been told yet about that browser itself. */
  takeNotes?(): string[]
}

export class Sites implements SiteRules {
  readonly changed = new Signal()
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
    const { settings, grants, clients, killSwitch } = parts
    for (const change of [settings.changed, grants.given, grants.ended, clients.changed, killSwitch.changed])
      change.on(() => this.changed.emit())
  }

  /** @param once Patterns that the user allowed for one call, which Strict has no place for. */
  scopeOf(clientId: string, once: readonly string[] = []): ClientScope {
    const { clients, policies, grants, killSwitch } = this.#parts
    const client = clients.get(clientId)
    if (!client || killSwitch.state) return { allow: [], granted: [], never: [] }
    const policy = policies.of(client)
    const held = heldSites(policy, grants.of(clientId))
    return {
      allow: [...held.map(({ pattern }) => pattern), ...(policy.strict ? [] : once)],
      granted: held.filter(({ allow }) => allow.grantId).map(({ pattern }) => pattern),
      never: this.#ownPages(),
    }
  }

  actionOn(url: string, patterns: readonly string[] = []): SiteAction {
    return { kind: 'site', url, patterns, isOwn: this.#ownPages().some((own) => matches(own, url)) }
  }

  #ownPages(): string[] {
    const { port, publicUrl, tunnel } = this.#parts.settings.current.http
    return [
      ...LOOPBACK.map((host) => `http://${host}:${port}/*`),
      ...(publicUrl ? [`${new URL(publicUrl).origin}/*`] : []),
      // A quick tunnel has another name at every start.
      ...(tunnel === 'quick' ? ['https://*.trycloudflare.com/*'] : []),
    ]
  }
}

/** A page's address without its query and fragment, where sign-ins keep their codes. */
export function bareAddress(url: string): string {
  return url.replace(/[?#].*/s, '')
}

/** All that a client learns of an address outside its sites. */
export function siteOf(url: string): string {
  const parsed = URL.parse(url)
  return parsed && parsed.origin !== 'null' ? parsed.origin : `a page of ${parsed?.protocol ?? 'no address'}`
}
