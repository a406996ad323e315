// Where a sign-in may connect. The server chooses these addresses, so it must not be able to aim requests at
// places that are closer to the user than itself, or have a token sent in the clear.
import { isIP } from 'node:net'
import { isLoopback, kindOf, normalHost } from '../../../core/network/addresses.ts'
import { ownSubnets } from '../../../lib/addresses.ts'

/** From the farthest to the closest. */
const PLACES = ['public', 'private', 'machine', 'forbidden'] as const
export type Place = (typeof PLACES)[number]

const IN_WORDS = {
  private: 'on a private network',
  machine: 'on this computer',
  forbidden: 'a link-local, multicast or cloud metadata address',
}
const LONGEST_ADDRESS = 8192

export interface ServerSite {
  url: string
  /** Where the server's name has led when Drawbridge connected. It is empty if a proxy looked the name up. */
  places: ReadonlySet<Place>
}

/**
 * Why a sign-in to `server` may not use `address`, or null if it may.
 * @param found Where the address's name leads, once it has been looked up.
 */
export function whyUnsafe(
  address: string | URL,
  server: ServerSite,
  found: readonly Place[] = [],
): string | null {
  const url = URL.parse(address)
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    return 'Its sign-in names something that is not a plain web address.'
  if (url.href.length > LONGEST_ADDRESS) return 'Its sign-in names an address of over 8,192 characters.'
  if (url.protocol === 'http:' && !isLocal(hostOf(url)))
    return `Its sign-in names ${url.origin}, which does not use https.`
  const own = new URL(server.url)
  if (url.origin === own.origin) return null
  // The farthest counts, so a server gains nothing by adding a closer address to its name.
  const serverPlace = writtenPlace(own) ?? PLACES.find((place) => server.places.has(place)) ?? 'public'
  const place = PLACES.findLast((each) => each === writtenPlace(url) || found.includes(each)) ?? 'public'
  if (place === 'public') return null
  const isAllowed = place !== 'forbidden' && PLACES.indexOf(place) <= PLACES.indexOf(serverPlace)
  return isAllowed ? null : `Its sign-in names ${url.origin}, which is ${IN_WORDS[place]}.`
}

/** Null if only a lookup can tell. */
function writtenPlace(url: URL): Place | null {
  const host = hostOf(url)
  if (isLocal(host)) return 'machine'
  return isIP(host) ? kindOf(host, ownSubnets()) : null
}

function hostOf({ hostname }: URL): string {
  return normalHost(hostname) ?? hostname
}

function isLocal(host: string): boolean {
  return isLoopback(host) || host.endsWith('.localhost')
}
