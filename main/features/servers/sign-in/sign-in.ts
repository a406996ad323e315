// A sign-in to an HTTP server, as the keychain holds it and as it passes between main and the thread.
import type { OAuthDiscoveryState } from '@modelcontextprotocol/sdk/client/auth.js'
import { z } from 'zod'
import { isLoopback, normalHost } from '../../../core/network/addresses.ts'

/** Its name among the server's secrets. No secret that a declaration names can have a space. */
export const SIGN_IN_SECRET = 'OAuth sign-in'

export const signInSchema = z.object({
  accessToken: z.string(),
  refreshToken: z.string().optional(),
  /** Refreshing goes here and nowhere else, whatever the server advertises later. */
  tokenEndpoint: z.string(),
  authMethods: z.array(z.string()).optional(),
  resource: z.string().optional(),
  client: z.object({
    client_id: z.string(),
    client_secret: z.string().optional(),
    token_endpoint_auth_method: z.string().optional(),
  }),
})
export type SignIn = z.infer<typeof signInSchema>

/** What a server that has refused Drawbridge says about signing in. */
export interface SignInNeed {
  /** The page to which the browser would go, without its query. */
  page: string
  scope?: string
  hasLapsed: boolean
  discovery: OAuthDiscoveryState
}

/**
 * Why a sign-in to `server` may not use `address`, or null if it may. The server chooses these addresses, so
 * it must not be able to aim requests at this machine's services or have a token sent in the clear.
 */
export function whyUnsafe(address: string | URL, server: string): string | null {
  const isLocal = ({ hostname }: URL): boolean => {
    const host = normalHost(hostname) ?? hostname
    return isLoopback(host) || host.endsWith('.localhost')
  }
  const url = URL.parse(address)
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    return 'Its sign-in names something that is not a plain web address.'
  if (isLocal(url))
    return isLocal(new URL(server)) ? null : `Its sign-in names ${url.origin}, which is on this computer.`
  return url.protocol === 'https:' ? null : `Its sign-in names ${url.origin}, which does not use https.`
}

export function pageOf(address: string): string {
  const { origin, pathname } = new URL(address)
  return origin + pathname
}
