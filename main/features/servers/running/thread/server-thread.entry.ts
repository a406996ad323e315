// The thread that speaks MCP to one server. Whatever that server sends is parsed here, so a flood or
// a huge message delays neither main nor another server.

import { setTimeout } from 'node:timers/promises'
import { workerData } from 'node:worker_threads'
import { CallToolResultSchema, ErrorCode } from '@modelcontextprotocol/sdk/types.js'
import type { CallToolResult } from '@modelcontextprotocol/server'
import type { Progress } from '../../../../core/gate/tool.ts'
import { doNothing } from '../../../../lib/diagnostics.ts'
import { serve } from '../../../../lib/worker-link.ts'
import { Failure, messageOf } from '../../../../model/failure.ts'
import { type ConnectOptions, type MainApi, SILENCE_MS, type ThreadApi } from '../messages.ts'
import { followCompanyNetwork } from './follow-company.ts'
import { isTooDeep, listTools } from './list-tools.ts'
import { connect, type Peer } from './peer.ts'
import { PipeTransport } from './pipe-transport.ts'

const LONGEST_CALL_MS = 30 * 60_000
const PING_WITHIN_MS = 10_000
const RELIST_EVERY_MS = 500
/** After this many updates of one call, one passes every 100 ms. */
const UNTHROTTLED_UPDATES = 100

// The schema compiler warns of each format that it does not know, in the server's own words.
console.warn = doNothing

const opening = workerData as ConnectOptions
if (opening.http) followCompanyNetwork(opening.http.company, new URL(opening.http.url))
const main = serve<ThreadApi, MainApi>({
  read: (bytes): Promise<void> => pipes.read(bytes).catch(end),
  call,
  cancel: (id) => calls.get(id)?.abort('The call was cancelled.'),
  close: (): void => void connected.then((peer) => peer.close()).then(() => end('It was stopped.'), end),
})
const end = (error: unknown): void => main.notify('end', causeOf(error))
const pipes = new PipeTransport(main)
const calls = new Map<number, AbortController>()
let stale = Promise.withResolvers<void>()
let isProbing = false

const connected = connect(opening, pipes, {
  onToolsChanged: () => stale.resolve(),
  onError: () => void (opening.http && probe()),
})
connected.then(followTools).catch(end)

async function followTools(peer: Peer): Promise<void> {
  for (let last: string | undefined; ; await Promise.all([stale.promise, setTimeout(RELIST_EVERY_MS)])) {
    stale = Promise.withResolvers()
    const complaints: string[] = []
    const tools = await listTools(peer, (text) => complaints.push(`Drawbridge: ${text}\n`))
    const listing = JSON.stringify([tools, complaints])
    if (listing === last) continue
    last = listing
    if (complaints.length > 0) main.notify('log', complaints.join(''))
    main.notify('tools', tools)
  }
}

async function call(
  id: number,
  name: string,
  input: Record<string, unknown>,
  answerWithinMs: number,
): Promise<CallToolResult> {
  const controller = new AbortController()
  calls.set(id, controller)
  let isSilent = false
  const giveUp = (): void => {
    isSilent = true
    controller.abort('It took too long.')
  }
  let silence = globalThis.setTimeout(giveUp, answerWithinMs)
  let [updates, passedAt] = [0, 0]
  const onprogress = ({ progress, total, message }: Progress): void => {
    if (++updates > UNTHROTTLED_UPDATES && performance.now() - passedAt < 100) return
    passedAt = performance.now()
    clearTimeout(silence)
    silence = globalThis.setTimeout(giveUp, SILENCE_MS)
    main.notify('progress', id, { progress, total, message: message?.slice(0, 2000) })
  }
  try {
    const options = { signal: controller.signal, timeout: LONGEST_CALL_MS, onprogress }
    const answer = await (await connected).request('tools/call', { name, arguments: input }, options)
    // What the server sent is passed on, since parsing would drop the fields that this SDK does not know.
    const result = { content: [], ...answer }
    if (isTooDeep(result, 500) || !CallToolResultSchema.safeParse(result).success)
      throw new Error('Its answer is not a valid tool result.')
    return result as CallToolResult
  } catch (error) {
    const isInput = (error as { code?: unknown }).code === ErrorCode.InvalidParams
    const message = isSilent
      ? 'It sent neither an answer nor progress in time, so the call was cancelled.'
      : causeOf(error)
    if (isSilent) void probe()
    throw new Failure(isInput ? 'invalid_input' : 'unavailable', message)
  } finally {
    clearTimeout(silence)
    calls.delete(id)
  }
}

/** Ends the session, and so restarts the server, if it no longer answers. */
async function probe(): Promise<void> {
  if (isProbing) return
  isProbing = true
  try {
    await (await connected).ping({ timeout: PING_WITHIN_MS })
  } catch (error) {
    if ((error as { code?: unknown }).code !== ErrorCode.MethodNotFound)
      end(`It no longer answers: ${causeOf(error)}`)
  }
  await setTimeout(1000)
  isProbing = false
}

function causeOf(error: unknown): string {
  const { code, cause, name } = Object(error) as { code?: unknown; cause?: unknown; name?: unknown }
  if (code === 401 || code === 403)
    return `It answered HTTP ${code}. Give it a token in "headers": Drawbridge does not sign in to servers.`
  // The SDK's message leaves out the status, and quotes the body, which may be a whole page.
  const body = /Error POSTing to endpoint: (.*)/s.exec(messageOf(error))?.[1]?.trim()
  if (body !== undefined && typeof code === 'number')
    return `It answered HTTP ${code}${/^(<|$)/.test(body) ? '.' : `: ${body}`}`.slice(0, 4000)
  if (name === 'ZodError' || name === '$ZodError') return 'Its answer is not valid MCP.'
  return `${messageOf(error)}${cause instanceof Error ? ` (${cause.message})` : ''}`.slice(0, 4000)
}
