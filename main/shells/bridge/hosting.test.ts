// A child server's resources, prompts and questions, from real clients through the real bridge, gate and sandbox.
import { join } from 'node:path'
import {
  Client as ModernClient,
  StreamableHTTPClientTransport as ModernHttp,
} from '@modelcontextprotocol/client'
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport as LegacyHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { CreateMessageRequestSchema, ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect, onTestFinished, test } from 'vitest'
import { forkUtility } from '../../core/host/utility.fixture.ts'
import { startWorld } from '../../features/servers/servers.fixture.ts'
import { ERAS, throughRelay } from './bridge.fixture.ts'
import { startBridge } from './start.ts'

const EVERYTHING = join(process.cwd(), 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')
const DOCUMENT = 'demo://resource/static/document/features.md'

async function startHosting() {
  const mcpServers = { all: { command: 'node', args: [EVERYTHING, 'stdio'] } }
  const world = startWorld({ settings: { mcpServers }, host: { forkUtility } })
  const bridge = await startBridge(world)
  const { port } = await bridge.serveHttp({
    port: 0,
    publicUrl: null,
    streaming: true,
    verify: async (clientId) => ({ clientId, expiresAt: null }),
    handle: async () => ({ status: 404 }),
  })
  await expect.poll(() => world.names()).toContain('all__trigger-elicitation-request')
  const overHttp = (token = 'client') => {
    const options = [
      new URL(`http://127.0.0.1:${port}/mcp`),
      { requestInit: { headers: { authorization: `Bearer ${token}` } } },
    ]
    return { legacy: () => new LegacyHttp(...options), modern: () => new ModernHttp(...options) }
  }
  return { world, overHttp }
}

async function connect(era, transports) {
  const isModern = era === 'modern'
  const info = { name: era, version: '1' }
  const capabilities = { elicitation: { form: {} }, sampling: {} }
  const client = isModern
    ? new ModernClient(info, { capabilities, versionNegotiation: { mode: { pin: '2026-07-28' } } })
    : new LegacyClient(info, { capabilities })
  const [asked, updated] = [[], []]
  const answer = (result) => (request) => asked.push(request.params) && result
  client.setRequestHandler(
    isModern ? 'elicitation/create' : ElicitRequestSchema,
    answer({ action: 'accept', content: { name: `A ${era} user` } }),
  )
  client.setRequestHandler(
    isModern ? 'sampling/createMessage' : CreateMessageRequestSchema,
    answer({ role: 'assistant', model: 'test', content: { type: 'text', text: 'A haiku' } }),
  )
  client.fallbackNotificationHandler = async ({ method, params }) => {
    if (method === 'notifications/resources/updated') updated.push(params.uri)
  }
  onTestFinished(() => client.close())
  await client.connect(transports[era]())
  const follow = (uri) =>
    isModern ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri })
  const call = async (name, input = {}) =>
    JSON.stringify((await client.callTool({ name, arguments: input })).content)
  return { client, asked, updated, follow, call }
}

test("server-everything's whole protocol works for clients of both eras, through the relay and over HTTP", async () => {
  const { world, overHttp } = await startHosting()
  const calls = (tool) => world.audit.events.filter((event) => event.kind === 'call' && event.tool === tool)
  const sessions = []
  for (const era of ERAS) {
    const local = await connect(era, throughRelay(world.paths))
    expect((await local.client.listPrompts()).prompts).toEqual([])
    // The modern client starts the relay twice, and each start asks to pair.
    while (world.requests.count > 0) await world.answer('pair')
    sessions.push({ era, ...local }, { era, ...(await connect(era, overHttp())) })
  }

  for (const { era, client, asked, call, follow } of sessions) {
    expect((await client.listResources()).resources.map(({ uri }) => uri)).toContain(DOCUMENT)
    expect((await client.readResource({ uri: DOCUMENT })).contents[0].text).toContain('Features')
    const [{ uriTemplate }] = (await client.listResourceTemplates()).resourceTemplates
    const { contents } = await client.readResource({ uri: uriTemplate.replace('{resourceId}', '7') })
    expect(contents[0].text).toContain('Resource 7')
    await expect(client.readResource({ uri: 'demo://nothing' })).rejects.toMatchObject({ code: -32602 })

    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain('all__args-prompt')
    const { messages } = await client.getPrompt({ name: 'all__args-prompt', arguments: { city: 'Oslo' } })
    expect(messages[0].content.text).toContain('Oslo')
    const ref = { type: 'ref/prompt', name: 'all__completable-prompt' }
    const { completion } = await client.complete({ ref, argument: { name: 'department', value: 'En' } })
    expect(completion.values).toEqual(['Engineering'])

    expect(await call('all__trigger-elicitation-request')).toContain(`A ${era} user`)
    expect(asked).toMatchObject([{ message: expect.stringMatching(/^The server “all” asks: /) }])

    // Strict is off, and sampling asks all the same.
    const sampled = call('all__trigger-sampling-request', { prompt: 'Write a haiku' })
    expect(await world.shown()).toContain('Write a haiku')
    expect(asked).toHaveLength(1)
    await world.answer('once')
    expect(await sampled).toContain('A haiku')
    await follow(DOCUMENT)
  }
  // A modern client sends each of these calls twice.
  expect(calls('all__trigger-elicitation-request')).toHaveLength(4)
  for (const method of ['prompts/get', 'completion/complete', 'elicitation/create', 'sampling/createMessage'])
    expect(calls(`all__${method}`)).toHaveLength(4)

  const denied = sessions[0].call('all__trigger-sampling-request', { prompt: 'Tell me a secret' })
  await world.answer('deny')
  expect([await denied, sessions[0].asked.length]).toEqual([expect.stringContaining('denied'), 2])

  world.pair('offline')
  world.clients.update('offline', { network: false }, 'the test')
  const outsiders = await Promise.all(ERAS.map((era) => connect(era, overHttp('offline'))))
  for (const { client, follow } of outsiders) {
    expect([(await client.listResources()).resources, (await client.listPrompts()).prompts]).toEqual([[], []])
    for (const uri of [DOCUMENT, `drawbridge://all/${DOCUMENT}`])
      await expect(client.readResource({ uri })).rejects.toThrow('not_found')
    await expect(client.getPrompt({ name: 'all__simple-prompt' })).rejects.toThrow('not_found')
    await follow(DOCUMENT).catch(() => {})
  }

  await expect.poll(() => calls('all__resources/subscribe')).toHaveLength(4)
  await sessions[0].call('all__toggle-subscriber-updates')
  await expect.poll(() => sessions.map(({ updated }) => updated[0])).toEqual(sessions.map(() => DOCUMENT))
  expect(outsiders.flatMap(({ updated }) => updated)).toEqual([])

  // Only the client that was asked can go on with a call that waits for its answer, and only once.
  world.pair('other')
  const [asked, other] = await Promise.all([
    connect('modern', overHttp()),
    connect('modern', overHttp('other')),
  ])
  const name = 'all__trigger-elicitation-request'
  const send = ({ client }, more) =>
    client.request({ method: 'tools/call', params: { name, ...more } }, { allowInputRequired: true })
  const { requestState } = await send(asked)
  const answer = { requestState, inputResponses: { input: { action: 'decline' } } }
  await expect(send(other, answer)).rejects.toThrow('requestState')
  expect(JSON.stringify(await send(asked, answer))).toContain('declined')
  await expect(send(asked, answer)).rejects.toThrow('requestState')
})
