// Client ID metadata documents: the client's id is an HTTPS address, and its registration is what is there.

import { isIP } from 'node:net'
import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import {
  createDownload,
  type Download,
  proxyFor,
  type Resolve,
  resolveInDns,
} from '../../../core/network/download.ts'
import { Upstreams } from '../../../core/network/proxy/upstream.ts'
import { classifyAddress } from '../../../lib/addresses.ts'
import { messageOf } from '../../../model/failure.ts'
import { OAuthError } from './protocol.ts'
import { claimedName, type Registration } from './registrations.ts'
import { KNOWN_HOSTS } from './target.ts'

const FETCH_WITHIN_MS = 5000
const KEPT_FOR_MS = 10 * 60_000
const MOST_KEPT = 100
const MOST_FETCHES = { each: 2, all: 16 }
const LONGEST_ID = 512

const documentSchema = z.object({
  client_id: z.string(),
  client_name: z.string().nullish(),
  redirect_uris: z.array(z.string()).min(1),
  token_endpoint_auth_method: z.string().nullish(),
  token_endpoint_auth_methods_supported: z.array(z.string()).nullish(),
})

export function isDocumentId(id: string): boolean {
  return /^https?:/i.test(id)
}

export class Documents {
  readonly #resolve: Resolve
  readonly #download: Download
  readonly #upstreams: Upstreams
  readonly #kept = new LRUCache<string, Registration>({ max: MOST_KEPT, ttl: KEPT_FOR_MS, perf: Date })
  readonly #fetching = new Set<{ source: string }>()

  /** @param company The user's variables for a proxy and for certificate authorities. */
  constructor(
    company: Readonly<Record<string, string>>,
    resolve = resolveInDns,
    download = createDownload(company),
  ) {
    this.#upstreams = new Upstreams(company)
    this.#resolve = resolve
    this.#download = download
  }

  async read(id: string, source: string): Promise<Registration> {
    const kept = this.#kept.get(id)
    if (kept) return kept
    const url = URL.parse(id)
    // Comparing with the normal form refuses dot segments and disguised addresses.
    const isPlain = url?.href === id && !url.username && !url.password && !id.includes('#')
    if (!isPlain || url.protocol !== 'https:' || url.pathname === '/' || id.length > LONGEST_ID)
      throw new OAuthError(
        'invalid_client',
        'A client ID that is an address must be a plain https URL with a path.',
      )

    const turn = this.#takeTurn(url, source)
    const signal = AbortSignal.timeout(FETCH_WITHIN_MS)
    try {
      const registration = parseDocument(id, await this.#fetch(url, signal))
      this.#kept.set(id, registration)
      return registration
    } catch (error) {
      const cause = signal.aborted
        ? `it did not arrive within ${FETCH_WITHIN_MS / 1000} seconds`
        : messageOf(error)
      throw new OAuthError('invalid_client', `The client’s metadata document cannot be used: ${cause}.`)
    } finally {
      this.#fetching.delete(turn)
    }
  }

  /** A stranger's slow servers can fill every turn, so the known clients' hosts need none. */
  #takeTurn(url: URL, source: string): { source: string } {
    const turn = { source }
    if (KNOWN_HOSTS.includes(url.host)) return turn
    const own = [...this.#fetching].filter((other) => other.source === source)
    if (own.length >= MOST_FETCHES.each || this.#fetching.size >= MOST_FETCHES.all)
      throw new OAuthError(
        'temporarily_unavailable',
        'Too many sign-ins are starting. Reload this page in a moment.',
      )
    this.#fetching.add(turn)
    return turn
  }

  async #fetch(url: URL, signal: AbortSignal): Promise<string> {
    const host = url.hostname.replace(/^\[|\]$|\.$/g, '')
    // Behind a company's proxy, public names often do not resolve. No stranger controls the known clients' names.
    if (KNOWN_HOSTS.includes(url.host) && proxyFor(url, this.#upstreams))
      return this.#download(url, [host], signal)
    const isLocalName = !host.includes('.') || /\.(localhost|local|internal|home\.arpa)$/.test(host)
    const addresses = isIP(host) ? [host] : isLocalName ? [] : await this.#resolve(host, signal)
    // One answer for both cases, or a stranger could list the names of the private network.
    // A stranger chose this address, so it must never lead to this machine, its network or a metadata service.
    if (addresses.length === 0 || addresses.some((address) => classifyAddress(address) !== 'public'))
      throw new Error('its host has no address, or a private one')
    return this.#download(url, addresses, signal)
  }
}

function parseDocument(id: string, text: string): Registration {
  let document: z.infer<typeof documentSchema>
  try {
    document = documentSchema.parse(JSON.parse(text))
  } catch {
    throw new Error('it is not a JSON object with client_id and redirect_uris')
  }
  if (document.client_id !== id) throw new Error('its client_id is not its own address')
  const methods = [
    document.token_endpoint_auth_method ?? 'none',
    ...(document.token_endpoint_auth_methods_supported ?? []),
  ]
  if (!methods.includes('none')) throw new Error('it does not offer the authentication method none')
  return {
    id,
    name: claimedName(document.client_name),
    redirectUris: document.redirect_uris,
    hasSecret: false,
  }
}
