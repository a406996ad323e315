// One sign-in in the user's browser: registration, PKCE, a port on loopback for the way back, and the code's exchange.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { auth, type OAuthClientProvider } from '@modelcontextprotocol/sdk/client/auth.js'
import type { OAuthClientInformationMixed, OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js'
import { expected } from '../../../../lib/diagnostics.ts'
import { errnoOf, Failure, messageOf } from '../../../../model/failure.ts'
import type { SignInOrder } from '../../running/messages.ts'
import { type SignIn, signInSchema } from '../sign-in.ts'
import { SignInWeb } from './sign-in-web.ts'

const NO_REGISTRATION =
  'It does not let new apps register. Register one with its maker, and put its "clientId" under "oauth" in the server\'s entry.'

export class BrowserSignIn {
  readonly #order: SignInOrder
  readonly #web: SignInWeb
  readonly #outcome = Promise.withResolvers<SignIn>()
  readonly #listener = createServer((request, response) => void this.#receive(request, response))
  /** Only the browser that Drawbridge opened knows it, so it identifies the caller of the port. */
  readonly #state = randomBytes(32).toString('base64url')
  readonly finished = this.#outcome.promise
  #client: OAuthClientInformationMixed | undefined
  #tokens: OAuthTokens | undefined
  #redirectUrl = ''
  #address = ''
  #verifier = ''
  #hasReturned = false

  constructor(order: SignInOrder) {
    const { clientId, clientSecret } = order.oauth
    this.#order = order
    this.#web = new SignInWeb(order.company, { url: order.url, places: order.need.places })
    this.#client = clientId ? { client_id: clientId, client_secret: clientSecret } : undefined
    this.finished.catch(expected('Main may no longer be waiting'))
  }

  /** Gives the address for the browser. */
  async begin(): Promise<string> {
    const { oauth, need } = this.#order
    const metadata = need.discovery.authorizationServerMetadata
    const hasDocument = oauth.clientMetadataUrl && metadata?.client_id_metadata_document_supported
    if (!this.#client && !hasDocument && !metadata?.registration_endpoint)
      throw new Failure('unavailable', NO_REGISTRATION)
    try {
      await once(this.#listener.listen(oauth.callbackPort ?? 0, '127.0.0.1'), 'listening')
      this.#redirectUrl = `http://127.0.0.1:${(this.#listener.address() as AddressInfo).port}/callback`
      await this.#step()
      return this.#address
    } catch (error) {
      if (errnoOf(error) !== 'EADDRINUSE') throw failureOf(error)
      throw new Failure('unavailable', `Another program uses its "callbackPort", ${oauth.callbackPort}.`)
    }
  }

  close(): void {
    this.#outcome.reject(new Failure('unavailable', 'It was cancelled.'))
    this.#listener.close().closeAllConnections()
    this.#web.close()
  }

  /** The SDK gets the discovery that the user was shown, so the server cannot name another page now. */
  async #step(authorizationCode?: string): Promise<void> {
    const { url, oauth, need } = this.#order
    const provider: OAuthClientProvider = {
      redirectUrl: this.#redirectUrl,
      clientMetadataUrl: oauth.clientMetadataUrl,
      clientMetadata: {
        client_name: 'Drawbridge',
        redirect_uris: [this.#redirectUrl],
        grant_types: ['authorization_code', 'refresh_token'],
        response_types: ['code'],
        token_endpoint_auth_method: 'none',
        ...{ application_type: 'native' },
      },
      state: () => this.#state,
      discoveryState: () => need.discovery,
      clientInformation: () => this.#client,
      saveClientInformation: (client) => {
        this.#client = client
      },
      tokens: () => undefined,
      saveTokens: (tokens) => {
        this.#tokens = tokens
      },
      codeVerifier: () => this.#verifier,
      saveCodeVerifier: (verifier) => {
        this.#verifier = verifier
      },
      redirectToAuthorization: ({ href }) => {
        this.#address = href
      },
    }
    const fetchFn = this.#web.fetch
    await auth(provider, { serverUrl: url, authorizationCode, scope: need.scope, fetchFn })
  }

  async #receive(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const say = (status: number, text: string): Promise<void> => {
      const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' }
      // The answer must be out before main closes the port.
      const sent = new Promise<void>((resolve) =>
        response.closed ? resolve() : response.on('close', resolve),
      )
      response.writeHead(status, { ...headers, connection: 'close' }).end(text)
      return sent
    }
    const answer = URL.parse(request.url ?? '', this.#redirectUrl)?.searchParams
    if (answer?.get('state') !== this.#state || this.#hasReturned)
      return say(400, 'This is not the sign-in that Drawbridge is waiting for.')
    this.#hasReturned = true
    try {
      const signIn = await this.#exchange(answer)
      await say(200, 'You are signed in. You can close this tab and go back to Drawbridge.')
      this.#outcome.resolve(signIn)
    } catch (error) {
      await say(400, 'The sign-in did not work. The Servers page in Drawbridge says why.')
      this.#outcome.reject(failureOf(error))
    }
  }

  async #exchange(answer: URLSearchParams): Promise<SignIn> {
    const { authorizationServerUrl, authorizationServerMetadata, resourceMetadata } =
      this.#order.need.discovery
    const metadata: Record<string, unknown> = { ...authorizationServerMetadata }
    const issuer = answer.get('iss')
    // A server could send the user to somebody else's page, and collect the code at its own token endpoint.
    const isFromIssuer =
      issuer === null
        ? metadata.authorization_response_iss_parameter_supported !== true
        : issuer === metadata.issuer && URL.parse(issuer)?.origin === new URL(authorizationServerUrl).origin
    if (!isFromIssuer)
      throw new Error('The answer came from another site than the one that the server named.')
    const code = answer.get('code')
    if (!code)
      throw new Error(
        `The site refused: ${answer.get('error_description') ?? answer.get('error') ?? 'no code'}`,
      )
    await this.#step(code)
    return signInSchema.parse({
      accessToken: this.#tokens?.access_token,
      refreshToken: this.#tokens?.refresh_token,
      tokenEndpoint: metadata.token_endpoint,
      authMethods: metadata.token_endpoint_auth_methods_supported,
      resource: resourceMetadata?.resource,
      client: this.#client,
    })
  }
}

function failureOf(error: unknown): Failure {
  return new Failure('unavailable', (messageOf(error) || String(Object(error).errorCode)).slice(0, 1000))
}
