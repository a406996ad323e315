// Reads an authorization request. Until its redirect is known to be registered, an error goes nowhere but the page.
import type { Target } from '../../../../preload/contract/remote.ts'
import { assertResource, OAuthError, optional, required } from './protocol.ts'
import { matchesRedirect, withParameters } from './redirects.ts'
import type { Registration } from './registrations.ts'
import { judgeTarget } from './target.ts'

/** Where an answer may be sent. */
export interface ReturnAddress {
  /** As the client wrote it. */
  redirectUri: string
  target: Target
  state: string | undefined
  issuer: string
}

export interface Authorization extends ReturnAddress {
  registration: Pick<Registration, 'id' | 'name'>
  challenge: string
  resource: string
}

const LONGEST_STATE = 4096

export function readReturn(
  url: URL,
  { redirectUris }: Registration,
  allowlisted: readonly string[],
): ReturnAddress {
  const only = redirectUris.length === 1 ? redirectUris[0] : undefined
  const redirectUri =
    optional(url.searchParams, 'redirect_uri') ?? only ?? required(url.searchParams, 'redirect_uri')
  if (!redirectUris.some((registered) => matchesRedirect(registered, redirectUri)))
    throw new OAuthError(
      'invalid_request',
      'This redirect_uri is not registered for this client, so nothing is sent there.',
    )
  const state = optional(url.searchParams, 'state')
  if (state && state.length > LONGEST_STATE)
    throw new OAuthError('invalid_request', `state is longer than ${LONGEST_STATE} characters.`)
  return { redirectUri, target: judgeTarget(redirectUri, allowlisted), state, issuer: url.origin }
}

export function readAuthorization(
  { searchParams }: URL,
  { id, name }: Registration,
  back: ReturnAddress,
): Authorization {
  if (required(searchParams, 'response_type') !== 'code')
    throw new OAuthError('unsupported_response_type', 'response_type must be code.')
  const challenge = required(searchParams, 'code_challenge')
  if (optional(searchParams, 'code_challenge_method') !== 'S256' || !/^[\w-]{43}$/.test(challenge))
    throw new OAuthError('invalid_request', 'PKCE is required, with code_challenge_method S256.')
  const resource = `${back.issuer}/mcp`
  assertResource(searchParams, resource)
  return { ...back, registration: { id, name }, challenge, resource }
}

export function returnAddress(
  { target, state, issuer }: ReturnAddress,
  fields: Record<string, string>,
): string {
  return withParameters(target.uri, { ...fields, ...(state !== undefined && { state }), iss: issuer })
}
