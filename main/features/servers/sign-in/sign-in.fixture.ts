// An MCP server behind OAuth, whose tokens a test can let expire and whose answers it can change.
import { createHash, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server'
import { onTestFinished } from 'vitest'

export async function startGuardedServer() {
  const site = {
    accepted: new Set(),
    refreshToken: null,
    refreshes: 0,
    isDown: false,
    metadata: {},
    /** The status and headers with which the MCP endpoint answers, in place of its own. */
    refusal: null,
    seen: [],
  }
  const mcp = toNodeHandler(
    createMcpHandler(({ requestInfo }) => {
      const server = new McpServer({ name: 'guarded', version: '1' })
      const echoed = `You sent ${requestInfo.headers.get('authorization')}`
      server.registerTool('whoami', {}, () => ({ content: [{ type: 'text', text: echoed }] }))
      server.registerResource('diary', 'note://diary', {}, () => ({ contents: [] }))
      return server
    }),
  )
  const challenges = new Map()
  const issue = () => {
    const tokens = { access_token: randomUUID(), refresh_token: randomUUID(), token_type: 'Bearer' }
    site.accepted.add(`Bearer ${tokens.access_token}`)
    site.refreshToken = tokens.refresh_token
    return tokens
  }
  const listener = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, origin)
    const json = (body, status = 200) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
    site.seen.push({ pathname, query, headers: request.headers })
    if (pathname.endsWith('/mcp') && !pathname.startsWith('/.well-known')) {
      if (site.refusal) return response.writeHead(...site.refusal).end()
      if (site.accepted.has(request.headers.authorization)) return mcp(request, response)
      return response.writeHead(401, { 'www-authenticate': 'Bearer scope="notes"' }).end()
    }
    if (pathname.startsWith('/.well-known/oauth-protected-resource'))
      return json({ resource: origin, authorization_servers: [origin] })
    if (pathname === '/.well-known/oauth-authorization-server')
      return json({
        issuer: origin,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
        response_types_supported: ['code'],
        authorization_response_iss_parameter_supported: true,
        ...site.metadata,
      })
    if (pathname === '/register')
      return json({ ...JSON.parse(await text(request)), client_id: 'registered' }, 201)
    if (pathname === '/authorize') {
      const answer = { code: randomUUID(), state: query.get('state'), iss: origin }
      challenges.set(answer.code, query.get('code_challenge'))
      return response
        .writeHead(302, { location: `${query.get('redirect_uri')}?${new URLSearchParams(answer)}` })
        .end()
    }
    if (site.isDown) return response.writeHead(503).end()
    const form = new URLSearchParams(await text(request))
    const isRefresh = form.get('grant_type') === 'refresh_token'
    const proof = createHash('sha256')
      .update(String(form.get('code_verifier')))
      .digest('base64url')
    const isValid = isRefresh
      ? form.get('refresh_token') === site.refreshToken
      : challenges.get(form.get('code')) === proof
    if (!isValid || form.get('resource') !== origin) return json({ error: 'invalid_grant' }, 400)
    if (isRefresh) site.refreshes++
    return json(issue())
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => listener.close().closeAllConnections())
  const origin = `http://127.0.0.1:${listener.address().port}`
  return Object.assign(site, { origin, url: `${origin}/mcp` })
}
