// The real authorization server on the real gate, with a client and a browser that speak to it directly.
import { hash, randomBytes } from 'node:crypto'
import { expect, onTestFinished } from 'vitest'
import { startGate } from '../../core/gate/gate.fixture.ts'
import { deriveWith } from '../../lib/secrets.ts'
import { Documents } from './oauth/documents.ts'
import { createAuthorizationServer } from './oauth/server.ts'
import { SignIns } from './sign-ins.ts'

export const ORIGIN = 'https://bridge.example'
export const RESOURCE = `${ORIGIN}/mcp`
export const CALLBACK = 'https://claude.ai/api/mcp/auth_callback'

const defined = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined))

export function startOAuth({ documents = new Documents({}), key = Buffer.alloc(32, 2), gate = {} } = {}) {
  const core = startGate(gate)
  const signIns = new SignIns(core)
  const server = createAuthorizationServer(core, signIns, deriveWith(key), documents)
  onTestFinished(() => server.endPending('the test ended'))

  async function ask(method, path, { body = '', headers = {}, source = 'local' } = {}) {
    const answer = await server.handle(
      { method, url: ORIGIN + path, headers, body, source },
      new AbortController().signal,
    )
    const isJson = answer.headers['content-type'] === 'application/json'
    const location = answer.headers.location
    const returned = location && Object.fromEntries(new URL(location).searchParams)
    return { ...answer, json: isJson ? JSON.parse(answer.body) : undefined, location, returned }
  }
  const post = (path, fields, headers = {}) =>
    ask('POST', path, {
      body: defined(fields).toString(),
      headers: { 'content-type': 'application/x-www-form-urlencoded', ...headers },
    })
  const register = (metadata = {}) =>
    ask('POST', '/register', {
      body: JSON.stringify({ client_name: 'Claude', redirect_uris: [CALLBACK], ...metadata }),
    })
  const answer = (choice, form = undefined, request = core.requests.list().at(-1)) =>
    core.requests.answer({ ...request, choice, form }, 'the user')

  /** One sign-in. `changes` replace its parameters, and undefined leaves one out. */
  async function begin(changes = {}, source = 'local') {
    const client_id = changes.client_id ?? (await register()).json.client_id
    const code_verifier = randomBytes(32).toString('base64url')
    const query = defined({
      response_type: 'code',
      client_id,
      redirect_uri: CALLBACK,
      state: 'xyz',
      code_challenge: hash('sha256', code_verifier, 'base64url'),
      code_challenge_method: 'S256',
      resource: RESOURCE,
      ...changes,
    })
    const load = () => ask('GET', `/authorize?${query}`, { source })
    const page = await load()
    const exchange = (code, fields = {}, headers = {}) =>
      post('/token', { grant_type: 'authorization_code', client_id, code, code_verifier, ...fields }, headers)
    const consent = async (form = undefined) => {
      answer('authorize', form)
      return (await load()).returned.code
    }
    return { client_id, page, shortCode: /id="code">([^<]+)/.exec(page.body)?.[1], load, consent, exchange }
  }

  async function signIn() {
    const flow = await begin()
    const { json: tokens, status } = await flow.exchange(await flow.consent())
    expect(status).toBe(200)
    const { client_id } = flow
    const refresh = (refresh_token, fields = {}) =>
      post('/token', { grant_type: 'refresh_token', client_id, refresh_token, ...fields })
    return { ...tokens, client_id, refresh }
  }
  const works = (token) => signIns.verify(token, RESOURCE) !== null
  return { core, signIns, server, ask, post, register, answer, begin, signIn, works }
}
