// One link's HTTP connections. They follow the company's proxy and authorities, and end with the link.
import { lookup } from 'node:dns'
import type { LookupFunction } from 'node:net'
import tls from 'node:tls'
import type { Dispatcher } from 'undici'
import { kindOf, normalHost } from '../../../../core/network/addresses.ts'
import { Upstreams } from '../../../../core/network/proxy/upstream.ts'
import { ownSubnets } from '../../../../lib/addresses.ts'
import { allAuthorities } from '../../../../lib/company-network.ts'
import { doNothing, expected } from '../../../../lib/diagnostics.ts'
import { MOST_SUBSCRIPTIONS } from '../../content/subscriptions.ts'
import type { Place } from '../../sign-in/reach.ts'
import { MOST_MESSAGE_BYTES } from '../messages.ts'

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>

/** A stream of notifications may be silent for hours, and main keeps each request's deadline. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 }
/** The SDK answers each request of a server on a new connection, so a flood would use up the app's descriptors. */
const MOST_WAITING = 256
/** A modern server has one connection for each subscription. */
const POOL = { ...NO_TIMEOUTS, connections: MOST_SUBSCRIPTIONS + MOST_WAITING }

/**
 * Node cannot be left to read the variables itself: an app that a launcher starts does not have the
 * profile's, and a packaged Electron ignores NODE_EXTRA_CA_CERTS.
 */
export class Web {
  /** Where the names that it has looked up have led. */
  readonly places = new Set<Place>()
  readonly #checkPlaces: (found: readonly Place[]) => void
  readonly #variables: Readonly<Record<string, string>>
  readonly #upstreams: Upstreams
  /** By the proxy's address, which is empty for a direct connection. */
  readonly #dispatchers = new Map<string, Dispatcher>()
  #hasAuthorities = false
  #isClosed = false
  #waiting = 0

  /** @param checkPlaces Is told where a name leads, and can prevent the connection by throwing. */
  constructor(
    variables: Readonly<Record<string, string>>,
    checkPlaces: (found: readonly Place[]) => void = doNothing,
  ) {
    this.#checkPlaces = checkPlaces
    this.#variables = variables
    this.#upstreams = new Upstreams(variables)
  }

  readonly fetch: Fetch = async (address, init) => {
    const undici = await import('undici')
    if (this.#isClosed) throw new Error('It was stopped.')
    const url = new URL(address)
    const isPlain = url.protocol === 'http:'
    if (!isPlain && !this.#hasAuthorities) {
      tls.setDefaultCACertificates(allAuthorities(this.#variables))
      this.#hasAuthorities = true
    }
    const host = normalHost(url.hostname) ?? url.hostname
    const uri = this.#upstreams.for(
      { host, port: Number(url.port || (isPlain ? 80 : 443)) },
      isPlain,
    )?.address
    const dispatcher =
      this.#dispatchers.get(uri ?? '') ??
      (uri
        ? new undici.ProxyAgent({ uri, ...POOL })
        : new undici.Agent({ ...POOL, connect: { lookup: this.#lookUp } }))
    this.#dispatchers.set(uri ?? '', dispatcher)
    if (this.#waiting >= MOST_WAITING) throw new Error(`It has left ${MOST_WAITING} requests unanswered.`)
    this.#waiting++
    try {
      // undici declares the same types as Node, under other names.
      const response: unknown = await undici.fetch(url, { ...(init as object), dispatcher })
      return bounded(response as Response)
    } finally {
      this.#waiting--
    }
  }

  readonly #lookUp: LookupFunction = (name, options, answer) =>
    lookup(name, options, (error, found, family) => {
      if (error) return answer(error, found)
      const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address)
      const places = addresses.map((address) => kindOf(address, ownSubnets()))
      try {
        this.#checkPlaces(places)
      } catch (refusal) {
        return answer(refusal as Error, found)
      }
      for (const place of places) this.places.add(place)
      answer(null, found, family)
    })

  close(): void {
    this.#isClosed = true
    for (const dispatcher of this.#dispatchers.values())
      dispatcher.destroy().catch(expected('Its connections are closed either way'))
  }
}

/** Fails a body, or one event of a stream, that is larger than a message may be. */
function bounded({ body, status, statusText, headers }: Response): Response {
  const isStream = headers.get('content-type')?.includes('text/event-stream')
  let size = 0
  const bound = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)
      const end = isStream ? Math.max(bytes.lastIndexOf('\n\n'), bytes.lastIndexOf('\n\r\n')) : -1
      size = end < 0 ? size + bytes.length : bytes.length - end
      if (size > MOST_MESSAGE_BYTES) controller.error(new Error('It sent a message of over 15 MB.'))
      else controller.enqueue(chunk)
    },
  })
  return new Response(body?.pipeThrough(bound), { status, statusText, headers: [...headers] })
}
