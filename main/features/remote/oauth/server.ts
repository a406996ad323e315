// The authorization server. Its issuer is the origin that a request came to: the public one, or loopback.

import type { Needs } from '../../../core/needs.ts'
import type { Derive } from '../../../lib/secrets.ts'
import type { PlainRequest, PlainResponse } from '../../../model/bridge.ts'
import { Failure } from '../../../model/failure.ts'
import type { SignIns } from '../sign-ins.ts'
import { authorize, authorizeStatus } from './authorize-endpoint.ts'
import { Codes } from './codes.ts'
import { Consents } from './consents.ts'
import type { Documents } from './documents.ts'
import { json, OAuthError, PATHS } from './protocol.ts'
import { AUTH_METHODS, GRANT_TYPES, Registrations } from './registrations.ts'
import { revoke, token } from './token-endpoints.ts'

type Parts = Needs<'requests' | 'settings' | 'paths' | 'killSwitch' | 'clients' | 'audit' | 'gate'>
type Route = (request: PlainRequest, url: URL, gone: AbortSignal) => PlainResponse | Promise<PlainResponse>

export interface AuthorizationServer {
  consents: Consents
  handle(request: PlainRequest, gone: AbortSignal): Promise<PlainResponse>
  /** Ends the sign-ins that have yet to get their tokens. */
  endPending(why: string): void
}

const resourceMetadata: Route = (_, { origin }) =>
  json(200, {
    resource: `${origin}/mcp`,
    resource_name: 'Drawbridge',
    authorization_servers: [origin],
    bearer_methods_supported: ['header'],
  })

const serverMetadata: Route = (_, { origin }) =>
  json(200, {
    issuer: origin,
    authorization_endpoint: origin + PATHS.authorize,
    token_endpoint: origin + PATHS.token,
    registration_endpoint: origin + PATHS.register,
    revocation_endpoint: origin + PATHS.revoke,
    response_types_supported: ['code'],
    response_modes_supported: ['query'],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  })

export function createAuthorizationServer(
  core: Parts,
  signIns: SignIns,
  derive: Derive,
  documents: Documents,
): AuthorizationServer {
  const registrations = new Registrations(derive)
  const codes = new Codes(core, signIns)
  const consents = new Consents(core, codes, derive)
  const parts = { ...core, signIns, derive, documents, registrations, codes, consents }
  const routes = new Map<string, [method: string, route: Route]>([
    ['/.well-known/oauth-protected-resource/mcp', ['GET', resourceMetadata]],
    ['/.well-known/oauth-protected-resource', ['GET', resourceMetadata]],
    ['/.well-known/oauth-authorization-server', ['GET', serverMetadata]],
    [PATHS.register, ['POST', ({ body }) => json(201, registrations.register(body))]],
    [PATHS.authorize, ['GET', ({ source }, url) => authorize(parts, url, source)]],
    [PATHS.status, ['GET', (_, url, gone) => authorizeStatus(consents, url, gone)]],
    [PATHS.token, ['POST', (request) => token(parts, request)]],
    [PATHS.revoke, ['POST', (request) => revoke(parts, request)]],
  ])

  async function handle(request: PlainRequest, gone: AbortSignal): Promise<PlainResponse> {
    const url = new URL(request.url)
    const [method, route] = routes.get(url.pathname) ?? []
    if (!method || !route)
      return json(404, new OAuthError('not_found', `MCP is at ${url.origin}/mcp.`).fields)
    if (request.method !== method)
      return json(405, new OAuthError('invalid_request', `Use ${method}.`).fields, { allow: method })
    try {
      return await route(request, url, gone)
    } catch (error) {
      // A Failure can name a path of this machine.
      if (error instanceof Failure)
        return json(
          503,
          new OAuthError('temporarily_unavailable', 'Drawbridge cannot store this now.').fields,
        )
      if (!(error instanceof OAuthError)) throw error
      const challenge = { 'www-authenticate': 'Basic realm="Drawbridge"' }
      return json(error.status, error.fields, error.status === 401 ? challenge : {})
    }
  }

  function endPending(why: string): void {
    consents.endAll(why)
    codes.clear()
  }
  return { consents, handle, endPending }
}
