// Sends Web Push messages, encrypted for one phone and signed with this installation's key.
import { createECDH } from 'node:crypto'
import { isIP } from 'node:net'
import type { Needs } from '../../core/needs.ts'
import {
  createDownload,
  type Download,
  proxyFor,
  resolveInDns,
  StatusError,
} from '../../core/network/download.ts'
import { Upstreams } from '../../core/network/proxy/upstream.ts'
import { messageOf } from '../../model/failure.ts'
import type * as Libraries from './phone-libraries.entry.ts'
import type { Phone, Phones, Subscription } from './phones.ts'
import { objectionTo, targetOf } from './push-target.ts'

const SEND_WITHIN_MS = 10_000
const KEPT_BY_SERVICE_S = 3600
/** The statuses by which a push service says that the subscription has ended. */
const GONE = [404, 410]
/** The services of Chrome, Safari and Firefox. Behind a company's proxy, their names may not resolve here. */
const KNOWN_SERVICES = ['fcm.googleapis.com', 'web.push.apple.com', 'updates.push.services.mozilla.com']

export class Pusher {
  readonly publicKey: string
  readonly #privateKey: string
  readonly #core: Needs<'settings'>
  readonly #library: typeof Libraries
  readonly #phones: Phones
  readonly #upstreams: Upstreams
  readonly #download: Download

  /** @param company The user's variables for a proxy and for certificate authorities. */
  constructor(
    core: Needs<'settings'>,
    library: typeof Libraries,
    phones: Phones,
    key: Buffer,
    company: Readonly<Record<string, string>>,
  ) {
    const pair = createECDH('prime256v1')
    pair.setPrivateKey(key)
    this.publicKey = pair.getPublicKey('base64url')
    this.#privateKey = key.toString('base64url')
    this.#core = core
    this.#library = library
    this.#phones = phones
    this.#upstreams = new Upstreams(company)
    this.#download = createDownload(company)
  }

  /**
   * A failure is noted with the phone, for the window and the phone's page to show.
   * @param title Drawbridge's own words only. It shows on a locked screen, so it names no command or client.
   */
  async send({ id, origin, subscription }: Phone, title: string): Promise<void> {
    if (!subscription) return
    let problem: string | null = null
    try {
      await this.#post(subscription, origin, title)
    } catch (error) {
      problem = `A push message to ${new URL(subscription.endpoint).host} failed: ${messageOf(error)}.`
      const isCurrent = this.#phones.list().some((phone) => phone.subscription === subscription)
      if (isCurrent && error instanceof StatusError && GONE.includes(error.status))
        this.#phones.tighten(id, { subscription: null })
    }
    this.#phones.notePushProblem(id, problem)
  }

  async #post(subscription: Subscription, origin: string, title: string): Promise<void> {
    const url = new URL(subscription.endpoint)
    const signal = AbortSignal.timeout(SEND_WITHIN_MS)
    const message = JSON.stringify({ title })
    const { headers, body } = this.#library.generateRequestDetails(subscription, message, {
      vapidDetails: { subject: origin, publicKey: this.publicKey, privateKey: this.#privateKey },
      TTL: KEPT_BY_SERVICE_S,
      urgency: 'high',
    })
    await this.#download(url, await this.#addressesOf(url, signal), signal, { headers, body })
  }

  async #addressesOf(url: URL, signal: AbortSignal): Promise<string[]> {
    const target = targetOf(url)
    const { host } = target
    if (KNOWN_SERVICES.includes(url.host) && proxyFor(url, this.#upstreams)) return [host]
    const addresses = isIP(host) ? [host] : await resolveInDns(host, signal)
    const objection = objectionTo(target, addresses, this.#core.settings.current.http.ownPushServices)
    if (objection) throw new Error(objection)
    return addresses
  }
}
