// Where a client may be in its separate browser: on the ports that its own sandboxes listen on.
import type { Needs } from '../../../core/needs.ts'
import { patternsOfPorts } from '../../../core/permissions/own-server.ts'
import type { SiteAction } from '../../../core/permissions/site.ts'
import { Signal } from '../../../lib/signal.ts'
import { asLocalhost, spellTarget } from '../../../model/host-pattern.ts'
import type { ClientScope } from '../protocol.ts'
import type { SiteRules } from '../sites.ts'

const MOST_HOSTS_TOLD = 10

export class OwnServers implements SiteRules {
  readonly changed = new Signal()
  readonly #network: Needs<'network'>['network']
  readonly #clientId: string
  readonly #refused = new Set<string>()
  #ports: readonly number[] = []
  #isNew = true

  constructor({ network }: Needs<'network'>, clientId: string) {
    this.#network = network
    this.#clientId = clientId
  }

  /** Each call begins with this. In between, the network keeps a page from a port that has changed hands. */
  async refresh(): Promise<void> {
    this.#ports = await this.#network.listeningPorts(this.#clientId)
    this.changed.emit()
  }

  scopeOf(): ClientScope {
    return { allow: patternsOfPorts(this.#ports), granted: [], never: [] }
  }

  actionOn(url: string): SiteAction {
    return { kind: 'site', url, patterns: [], ownPorts: this.#ports }
  }

  noteRefused({ host, port }: { host: string; port: number }): void {
    if (this.#refused.size < MOST_HOSTS_TOLD)
      this.#refused.add(spellTarget({ host: asLocalhost(host), port }))
  }

  takeNotes(): string[] {
    const notes = this.#isNew ? ["This is a separate browser, with none of the user's sign-ins."] : []
    if (this.#refused.size > 0)
      notes.push(
        `Your network rules kept the browser from ${[...this.#refused].join(', ')}. request_access asks for hosts.`,
      )
    this.#isNew = false
    this.#refused.clear()
    return notes
  }
}
