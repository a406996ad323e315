// The fault run's clients over HTTP: one with a token that the user issued, and one that signs in with OAuth.
import { oauthClient } from '../fixtures/remote.ts'
import { until } from './until.ts'

const CALLS_BETWEEN_REFRESHES = 10
let requests = 0

/** A bare request, because the SDK's client waits out its timeout when a stream breaks. */
export async function callWithToken(url: string, token: string, name: string, input: object) {
  const params = { name, arguments: input }
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${token}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: ++requests, method: 'tools/call', params }),
    signal: AbortSignal.timeout(60_000),
  })
  const body = await response.text()
  const { result } = JSON.parse(body.match(/\{.*\}/g).at(-1))
  if (!result) throw new Error(body)
  const { isError = false, content, structuredContent = {} } = result
  return { isError, text: content[0].text, fields: structuredContent }
}

/** It refreshes its tokens far more often than it needs to, so that faults strike during a refresh too. */
export class SignedInClient {
  #url: string
  #name: string
  #saved
  #calls = 0
  #refreshing: Promise<void> | null = null

  constructor(url: string, name: string) {
    this.#url = url
    this.#name = name
  }

  /** Resolves once the user has authorized it. */
  async signIn() {
    const oauth = await oauthClient(this.#url, this.#name)
    try {
      const page = await oauth.begin()
      const redirect = async () => (await fetch(page, { redirect: 'manual' })).headers.get('location')
      await oauth.finish(await until(`${this.#name} to be authorized`, redirect))
      this.#saved = oauth.saved
    } finally {
      await oauth.close()
    }
  }

  async call(tool: string, input: object) {
    if (++this.#calls % CALLS_BETWEEN_REFRESHES === 0)
      this.#refreshing ??= this.#refresh().finally(() => (this.#refreshing = null))
    await this.#refreshing
    return callWithToken(this.#url, this.#saved.tokens.access_token, tool, input)
  }

  async #refresh() {
    const saved = this.#saved
    const response = await fetch(new URL('/token', this.#url), {
      method: 'POST',
      body: new URLSearchParams({
        grant_type: 'refresh_token',
        client_id: saved.client.client_id,
        refresh_token: saved.tokens.refresh_token,
      }),
      signal: AbortSignal.timeout(60_000),
    })
    if (response.ok) saved.tokens = await response.json()
  }
}
