// Dynamic client registration that stores nothing: the id holds the registration, under a MAC. So a
// stranger can neither fill a store nor push a real client out of one.
import { randomBytes } from 'node:crypto'
import { z } from 'zod'
import { type Derive, hashOf } from '../../../lib/secrets.ts'
import { OAuthError } from './protocol.ts'
import { faultOfRedirect } from './redirects.ts'

export interface Registration {
  /** The OAuth `client_id`. */
  id: string
  /** The client's own claim. */
  name: string
  redirectUris: readonly string[]
  hasSecret: boolean
}

export const AUTH_METHODS = ['none', 'client_secret_post', 'client_secret_basic'] as const
export const GRANT_TYPES = ['authorization_code', 'refresh_token']
const LONGEST_NAME = 80
const MAC_LENGTH = 22
/** The id travels in the query of /authorize. */
const LONGEST_ID = 4096

const metadataSchema = z.object({
  client_name: z.string().nullish(),
  redirect_uris: z.array(z.string()).min(1).max(20),
  token_endpoint_auth_method: z.enum(AUTH_METHODS).nullish(),
})
type Packed = [nonce: string, hasSecret: 0 | 1, name: string, ...redirectUris: string[]]

export function claimedName(name: string | null | undefined): string {
  return name?.trim().slice(0, LONGEST_NAME).toWellFormed() || 'Unnamed client'
}

export class Registrations {
  readonly #derive: Derive

  constructor(derive: Derive) {
    this.#derive = derive
  }

  /** Gives the answer to a registration request. */
  register(body: string): Record<string, unknown> {
    const metadata = parseMetadata(body)
    const method = metadata.token_endpoint_auth_method ?? 'none'
    const name = claimedName(metadata.client_name)
    const nonce = randomBytes(6).toString('base64url')
    const packed: Packed = [nonce, method === 'none' ? 0 : 1, name, ...metadata.redirect_uris]
    const id = this.#sign(`db1-${Buffer.from(JSON.stringify(packed)).toString('base64url')}`)
    if (id.length > LONGEST_ID)
      throw new OAuthError('invalid_redirect_uri', 'Together, the redirect URIs may hold about 2,800 bytes.')
    return {
      client_id: id,
      client_id_issued_at: Math.floor(Date.now() / 1000),
      ...(method !== 'none' && { client_secret: this.#secretOf(id), client_secret_expires_at: 0 }),
      client_name: name,
      redirect_uris: metadata.redirect_uris,
      token_endpoint_auth_method: method,
      grant_types: GRANT_TYPES,
      response_types: ['code'],
    }
  }

  /** Throws `invalid_client` for an id that was not issued under this key. */
  read(id: string): Registration {
    const content = id.slice(0, -MAC_LENGTH)
    if (hashOf(this.#sign(content)) !== hashOf(id))
      throw new OAuthError(
        'invalid_client',
        'This client is not registered. Remove the connection, and add it again.',
      )
    const [, hasSecret, name, ...redirectUris]: Packed = JSON.parse(
      Buffer.from(content.slice('db1-'.length), 'base64url').toString(),
    )
    return { id, name, redirectUris, hasSecret: hasSecret === 1 }
  }

  authenticate(id: string, secret: string | undefined): void {
    if (this.read(id).hasSecret && hashOf(secret ?? '') !== hashOf(this.#secretOf(id)))
      throw new OAuthError('invalid_client', 'The client secret is missing or wrong.')
  }

  #sign(content: string): string {
    return content + this.#derive('registration', content).slice(0, MAC_LENGTH)
  }

  #secretOf(id: string): string {
    return `dbs_${this.#derive('client secret', id)}`
  }
}

function parseMetadata(body: string): z.infer<typeof metadataSchema> {
  let given: unknown
  try {
    given = JSON.parse(body)
  } catch {
    throw new OAuthError('invalid_client_metadata', 'The body is not JSON.')
  }
  const parsed = metadataSchema.safeParse(given)
  if (!parsed.success) {
    const { path = [], message = '' } = parsed.error.issues[0] ?? {}
    const code = path[0] === 'redirect_uris' ? 'invalid_redirect_uri' : 'invalid_client_metadata'
    throw new OAuthError(code, `${path.join('.') || 'The body'}: ${message}`)
  }
  for (const [index, uri] of parsed.data.redirect_uris.entries()) {
    const fault = faultOfRedirect(uri)
    if (fault) throw new OAuthError('invalid_redirect_uri', `Redirect URI ${index + 1} ${fault}.`)
  }
  return parsed.data
}
