// Adds the sign-in's token to a server's requests, and refreshes the token when the server refuses it.
import {
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  refreshAuthorization,
} from '@modelcontextprotocol/sdk/client/auth.js'
import {
  OAuthError,
  ServerError,
  TemporarilyUnavailableError,
  TooManyRequestsError,
} from '@modelcontextprotocol/sdk/server/auth/errors.js'
import type { OAuthMetadata } from '@modelcontextprotocol/sdk/shared/auth.js'
import { logged } from '../../../../lib/diagnostics.ts'
import { messageOf } from '../../../../model/failure.ts'
import type { HttpTarget } from '../../running/messages.ts'
import type { MainEnd } from '../../running/thread/main-end.ts'
import type { Fetch, Web } from '../../running/thread/web.ts'
import { type ServerSite, whyUnsafe } from '../reach.ts'
import { pageOf, type SignIn } from '../sign-in.ts'
import { SignInWeb } from './sign-in-web.ts'

/** These say nothing about the refresh token, so the sign-in is kept for the next try. */
const PASSING_ERRORS = [ServerError, TemporarilyUnavailableError, TooManyRequestsError]

export class Bearer {
  readonly #target: HttpTarget
  readonly #send: Fetch
  readonly #site: ServerSite
  readonly #signInWeb: SignInWeb
  readonly #main: MainEnd
  #signIn: SignIn | null
  /** Refresh tokens work once, so the requests that are refused together share one refresh. */
  #refreshing: Promise<void> | null = null

  constructor(target: HttpTarget, web: Web, main: MainEnd) {
    this.#target = target
    this.#send = web.fetch
    this.#site = { url: target.url, places: web.places }
    this.#signInWeb = new SignInWeb(target.company, this.#site)
    this.#main = main
    this.#signIn = target.signIn
  }

  readonly fetch: Fetch = async (url, init) => {
    const used = this.#signIn
    let response = await this.#sendWithToken(url, init)
    if (response.status === 401 && used) {
      if (this.#signIn === used) {
        this.#refreshing ??= this.#refresh(used).finally(() => {
          this.#refreshing = null
        })
        await this.#refreshing
      }
      if (this.#signIn !== used) {
        await response.body?.cancel()
        response = await this.#sendWithToken(url, init)
      }
    }
    // A server may refuse only its optional stream of notifications, which is opened after the handshake.
    const isOptional = init?.method === 'GET' && new Headers(init.headers).has('mcp-protocol-version')
    if (response.status === 401 && !isOptional) await this.#askToSignIn(response)
    if (response.status === 403 && used && !isOptional) await refuseForScope(response)
    return response
  }

  close(): void {
    this.#signInWeb.close()
  }

  /** A server that echoes its request would otherwise hand the token to a client. */
  redact<Value>(value: Value): Value {
    const accessToken = this.#signIn?.accessToken
    if (!accessToken || !JSON.stringify(value).includes(accessToken)) return value
    const hide = (_key: string, item: unknown): unknown =>
      typeof item === 'string' ? item.replaceAll(accessToken, '[secret]') : item
    return JSON.parse(JSON.stringify(value, hide))
  }

  #sendWithToken(url: string | URL, init?: RequestInit): Promise<Response> {
    const headers = new Headers(init?.headers)
    if (this.#signIn && new URL(url).origin === new URL(this.#target.url).origin)
      headers.set('authorization', `Bearer ${this.#signIn.accessToken}`)
    return this.#send(url, { ...init, headers })
  }

  /** Leaves the sign-in as it is if it has lapsed. */
  async #refresh(signIn: SignIn): Promise<void> {
    const { refreshToken, tokenEndpoint, authMethods, client, resource } = signIn
    if (!refreshToken) return
    const metadata = { token_endpoint: tokenEndpoint, token_endpoint_auth_methods_supported: authMethods }
    try {
      const tokens = await refreshAuthorization(tokenEndpoint, {
        metadata: metadata as OAuthMetadata,
        clientInformation: client,
        refreshToken,
        resource,
        fetchFn: this.#signInWeb.fetch,
      })
      this.#signIn = { ...signIn, accessToken: tokens.access_token, refreshToken: tokens.refresh_token }
    } catch (error) {
      if (error instanceof OAuthError && !PASSING_ERRORS.some((kind) => error instanceof kind)) return
      throw new Error(`Its sign-in could not be refreshed: ${messageOf(error).slice(0, 500)}`)
    }
    await this.#main.call('renewed', this.#signIn).catch(logged("Storing a server's refreshed sign-in"))
  }

  /** Ends the link with what the user needs to sign in. A server without OAuth is left to its 401. */
  async #askToSignIn(refusal: Response): Promise<void> {
    const { url, oauth } = this.#target
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(refusal)
    // The token would cross the network in the clear.
    if (whyUnsafe(url, this.#site)) return
    const fetchFn = this.#signInWeb.fetch
    const discovery = await discoverOAuthServerInfo(url, { resourceMetadataUrl, fetchFn })
    const metadata = discovery.authorizationServerMetadata
    if (!metadata) return
    for (const address of [metadata.authorization_endpoint, metadata.token_endpoint])
      this.#signInWeb.assertSafe(address)
    const ownScope = oauth ? oauth.scope : undefined
    const hasLapsed = this.#signIn !== null
    this.#main.notify('end', hasLapsed ? 'Its sign-in has lapsed.' : 'It needs you to sign in.', {
      page: pageOf(metadata.authorization_endpoint),
      scope: ownScope || scope || discovery.resourceMetadata?.scopes_supported?.join(' '),
      hasLapsed,
      discovery,
      places: this.#site.places,
    })
  }
}

/** Only this request fails, since the sign-in still works for all that the user has allowed. */
async function refuseForScope(refusal: Response): Promise<void> {
  const { error, scope } = extractWWWAuthenticateParams(refusal)
  if (error !== 'insufficient_scope' || !scope) return
  await refusal.body?.cancel()
  throw new Error(
    `Its sign-in lacks the scope "${scope.slice(0, 500)}". The user can add that to "scope" under "oauth" in the server's entry, and sign in again.`,
  )
}
