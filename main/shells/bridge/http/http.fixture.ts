import { request as httpRequest } from 'node:http'
import { StreamableHTTPClientTransport as ModernHttp } from '@modelcontextprotocol/client'
import { StreamableHTTPClientTransport as LegacyHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { startApp } from '../bridge.fixture.ts'

export const PUBLIC = 'https://bridge.example.test'

/** The tokens `ann` and `bob` belong to clients of those names. */
export async function startHttp(options = {}) {
  const app = await startApp()
  const bearers = new Map(
    ['ann', 'bob'].map((name) => [name, { clientId: name, tokenId: `${name}-1`, expiresAt: null }]),
  )
  const [verified, handled] = [[], []]
  const service = await app.bridge.serveHttp({
    port: 0,
    publicUrl: PUBLIC,
    streaming: true,
    credentialPaths: ['/token'],
    async verify(token, resource) {
      verified.push(resource)
      return bearers.get(token) ?? null
    },
    async handle(plain, gone) {
      handled.push({ ...plain, gone })
      if (plain.url.endsWith('/poll')) await new Promise((resolve) => gone.addEventListener('abort', resolve))
      if (plain.url.endsWith('/broken')) throw new Error('a secret detail')
      return {
        status: plain.body === 'wrong' ? 400 : 200,
        headers: { 'Content-Type': 'text/plain' },
        body: 'handled',
      }
    },
    ...options,
  })
  const url = new URL(`http://127.0.0.1:${service.port}/mcp`)

  /** Resolves at the response's headers. Unlike fetch, it sends any Host. */
  function send({ path = '/mcp', method = 'POST', token, headers = {}, body = '', signal } = {}) {
    const all = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    }
    return new Promise((resolve, reject) => {
      const onResponse = (response) => {
        const chunks = []
        response.on('data', (chunk) => chunks.push(chunk)).on('error', () => {})
        const text = new Promise((done) => response.on('close', () => done(Buffer.concat(chunks).toString())))
        resolve({ status: response.statusCode, headers: response.headers, text })
      }
      httpRequest(new URL(path, url), { method, headers: all, signal, agent: false }, onResponse)
        .on('error', reject)
        .end(typeof body === 'string' ? body : JSON.stringify(body))
    })
  }

  function transports(token = 'ann', headers = {}) {
    const init = { requestInit: { headers: { authorization: `Bearer ${token}`, ...headers } } }
    return { legacy: () => new LegacyHttp(url, init), modern: () => new ModernHttp(url, init) }
  }
  return { app, service, bearers, verified, handled, send, transports }
}
