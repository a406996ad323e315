// What a client asks by itself: tokens for a code or a refresh token, and revocation.

import type { Derive } from '../../../lib/secrets.ts'
import type { PlainRequest, PlainResponse } from '../../../model/bridge.ts'
import { ACCESS_LASTS_MS, type SignIns, type Tokens } from '../sign-ins.ts'
import type { Codes } from './codes.ts'
import { isDocumentId } from './documents.ts'
import { assertResource, json, OAuthError, optional, required } from './protocol.ts'
import type { Registrations } from './registrations.ts'

interface Parts {
  registrations: Registrations
  codes: Codes
  signIns: SignIns
  derive: Derive
}

export function token(parts: Parts, request: PlainRequest): PlainResponse {
  const parameters = readForm(request)
  const grantType = required(parameters, 'grant_type')
  if (grantType !== 'authorization_code' && grantType !== 'refresh_token')
    throw new OAuthError('unsupported_grant_type', 'grant_type must be authorization_code or refresh_token.')
  const registration = authenticate(parts.registrations, request, parameters)
  const { access, refresh } =
    grantType === 'authorization_code'
      ? parts.codes.redeem(registration, parameters)
      : refreshTokens(parts, registration, parameters)
  const answer = {
    access_token: access,
    token_type: 'Bearer',
    expires_in: ACCESS_LASTS_MS / 1000,
    refresh_token: refresh,
  }
  return json(200, answer, { pragma: 'no-cache' })
}

/** The answer is the same for a token that is unknown or another client's. */
export function revoke({ registrations, signIns }: Parts, request: PlainRequest): PlainResponse {
  const parameters = readForm(request)
  const registration = authenticate(registrations, request, parameters)
  const given = required(parameters, 'token')
  const signIn = signIns.find(given)
  if (signIn?.registration === registration) signIns.revoke(signIn, given)
  return json(200, {})
}

function refreshTokens(
  { signIns, derive }: Parts,
  registration: string,
  parameters: URLSearchParams,
): Tokens {
  const given = required(parameters, 'refresh_token')
  const signIn = signIns.find(given)
  if (signIn?.registration === registration) {
    assertResource(parameters, signIn.resource)
    const tokens = signIns.refresh(signIn, given, derive)
    if (tokens) return tokens
  }
  throw new OAuthError('invalid_grant', 'The refresh token is unknown, spent or revoked. Sign in again.')
}

function readForm({ headers, body }: PlainRequest): URLSearchParams {
  if (!/^application\/x-www-form-urlencoded\b/i.test(headers['content-type'] ?? ''))
    throw new OAuthError('invalid_request', 'The body must be application/x-www-form-urlencoded.')
  return new URLSearchParams(body)
}

/** Gives the OAuth `client_id`. One that is a document's address is public, and is proved by PKCE alone. */
function authenticate(
  registrations: Registrations,
  { headers }: PlainRequest,
  parameters: URLSearchParams,
): string {
  const basic = /^Basic +(\S+)$/i.exec(headers.authorization ?? '')?.[1]
  // The ids and secrets that are issued here hold nothing that form encoding would change.
  const [user, password] = basic ? Buffer.from(basic, 'base64').toString().split(':') : []
  const id = optional(parameters, 'client_id') ?? user
  if (!id) throw new OAuthError('invalid_client', 'client_id is missing.')
  if (!isDocumentId(id)) registrations.authenticate(id, password ?? optional(parameters, 'client_secret'))
  return id
}
