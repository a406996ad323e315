// A session with a server that speaks only the 2026 protocol. Its SDK is loaded only for such a server.
import { setTimeout } from 'node:timers/promises'
import type { McpSubscription } from '@modelcontextprotocol/client'
import type { Fields } from '../messages.ts'
import { anyResult, NO_DEADLINE } from './legacy-peer.ts'
import type { Peer, PeerOptions } from './peer.ts'

const MODERN = '2026-07-28'
const MOST_ROUNDS = 20
/** The pause before a request is sent again to a server that has asked nothing and only wants more time. */
const RETRY_MS = 250

export async function connectModern(options: PeerOptions): Promise<Peer> {
  const { version, http, pipes, fetch, events } = options
  const sdk = await import('@modelcontextprotocol/client')
  const client = new sdk.Client(
    { name: 'drawbridge', version },
    { versionNegotiation: { mode: { pin: MODERN } }, capabilities: options.capabilities as object },
  )
  client.fallbackNotificationHandler = async ({ method, params }) => events.onNotification(method, params)
  const remote =
    http &&
    new sdk.StreamableHTTPClientTransport(new URL(http.url), {
      requestInit: { headers: http.headers },
      fetch,
    })
  await client.connect(remote ?? (pipes as Parameters<typeof client.connect>[0]), NO_DEADLINE)
  client.onerror = events.onError
  const capabilities = client.getServerCapabilities() ?? {}
  const changes = {
    toolsListChanged: capabilities.tools?.listChanged === true,
    promptsListChanged: capabilities.prompts?.listChanged === true,
    resourcesListChanged: capabilities.resources?.listChanged === true,
  }
  if (Object.values(changes).includes(true)) await client.listen(changes)

  const subscriptions = new Map<string, Promise<McpSubscription>>()
  async function follow(uri: string, isWanted: boolean): Promise<Fields> {
    const before = subscriptions.get(uri)
    if (isWanted) subscriptions.set(uri, client.listen({ resourceSubscriptions: [uri] }))
    else subscriptions.delete(uri)
    await Promise.all([subscriptions.get(uri), Promise.allSettled([before?.then((old) => old.close())])])
    return {}
  }

  const request: Peer['request'] = async (method, params, { id = null, ...given }) => {
    if (method === 'resources/subscribe' || method === 'resources/unsubscribe')
      return follow(String(params.uri), method === 'resources/subscribe')
    let answers: Fields = {}
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const result = await client.request(
        { method, params: { ...params, ...answers } },
        sdk.withInputRequired(anyResult),
        { ...given, allowInputRequired: true },
      )
      if (!sdk.isInputRequiredResult(result)) return result
      const { inputRequests = {}, requestState } = result
      answers = requestState === undefined ? {} : { requestState }
      if (Object.keys(inputRequests).length === 0) await setTimeout(RETRY_MS)
      else answers.inputResponses = await events.ask(inputRequests, id, given.signal)
    }
    throw new Error(`It still wanted more input after ${MOST_ROUNDS} rounds.`)
  }
  return {
    isModern: true,
    capabilities,
    request,
    ping: (given) => client.discover(given),
    isSessionLost: () => false,
    sayGoodbye: () => client.close(),
    close: () => client.close(),
  }
}
