// Writes the table that the relay answers from while the bridge is away, by asking the bridge's own server.
import * as sdk from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { type ContentMethod, EMPTY_LISTS } from '../../main/core/gate/content.ts'
import { failed } from '../../main/shells/bridge/child/main-link.ts'
import { type Backend, createMcpServer } from '../../main/shells/bridge/child/mcp-server.ts'

const STATUS: sdk.Tool = {
  name: 'bridge_status',
  description: "Says why Drawbridge's other tools are missing.",
  inputSchema: { type: 'object' },
  annotations: { readOnlyHint: true },
}
/** In the order of `LISTS` in native/relay/answers.c. */
const LISTS = ['tools', 'prompts', 'resources']
const BACKEND: Backend = {
  announcesChanges: true,
  list: async () => [STATUS],
  call: async () => failed('%s'),
  serve: async ({ method }) => EMPTY_LISTS[method as ContentMethod] ?? Promise.reject(new Error('%s')),
}

/** The first answer of a new server, as a line for printf that takes the request's id and then a text. */
async function ask(method: string, params: Record<string, unknown>): Promise<string> {
  const [client, transport] = sdk.InMemoryTransport.createLinkedPair()
  serveStdio(() => createMcpServer('unknown', BACKEND), { transport })
  const answer = new Promise<object>((resolve) => Object.assign(client, { onmessage: resolve }))
  await client.send({ jsonrpc: '2.0', id: '%.*s', method, params })
  const message = await answer.finally(() => client.close())
  const idFirst = { jsonrpc: '2.0', id: undefined, ...message }
  return `${JSON.stringify(idFirst).replace('"%.*s"', '%.*s')}\n`
}

/** Rows for `Answer` in native/relay/answers.c, which takes the first that fits. */
export async function relayAnswers(): Promise<string> {
  const rows: string[] = []
  const add = async (method: string, params: Record<string, unknown>, condition = ''): Promise<number> =>
    rows.push(
      `{.method = "${method}", .format = ${JSON.stringify(await ask(method, params))}, ${condition}},\n`,
    )
  const claiming = (version: string): Record<string, unknown> => ({
    _meta: { [sdk.PROTOCOL_VERSION_META_KEY]: version, [sdk.CLIENT_CAPABILITIES_META_KEY]: {} },
  })
  // The SDK names its modern versions only when it refuses another.
  const refusal = await ask('server/discover', claiming('9999-01-01'))
  const modern = claiming(JSON.parse(refusal.replace('%.*s', '0')).error.data.supported[0])
  const hello = { capabilities: {}, clientInfo: { name: 'relay', version: '1' } }
  for (const version of sdk.SUPPORTED_PROTOCOL_VERSIONS)
    await add('initialize', { ...hello, protocolVersion: version }, `.version = "${version}"`)
  await add('initialize', { ...hello, protocolVersion: 'any other' })
  await add('server/discover', modern)
  for (let lists = 1; lists < 2 ** LISTS.length; lists++) {
    const wanted = LISTS.filter((_, index) => lists & (1 << index))
    const notifications = Object.fromEntries(wanted.map((name) => [`${name}ListChanged`, true]))
    await add('subscriptions/listen', { ...modern, notifications }, `.lists = ${lists}`)
  }
  await add('subscriptions/listen', { ...modern, notifications: {} })
  for (const method of [
    'ping',
    'tools/list',
    'tools/call',
    'resources/read',
    'prompts/get',
    ...Object.keys(EMPTY_LISTS),
  ]) {
    const params = { name: STATUS.name, uri: 'drawbridge:' }
    await add(method, { ...modern, ...params }, '.modern = true')
    await add(method, params)
  }
  return rows.join('')
}
