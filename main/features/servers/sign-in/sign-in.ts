// A sign-in to an HTTP server, as the keychain holds it and as it passes between main and the thread.
import type { OAuthDiscoveryState } from '@modelcontextprotocol/sdk/client/auth.js'
import { z } from 'zod'
import type { ServerSite } from './reach.ts'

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
  places: ServerSite['places']
}

export function pageOf(address: string): string {
  const { origin, pathname } = new URL(address)
  return origin + pathname
}
