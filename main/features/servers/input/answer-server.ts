// Takes a server's questions to whoever may answer them: the calling client if it can, or else the user.
import type { Needs } from '../../../core/needs.ts'
import type { ServerToolAction } from '../../../core/permissions/server-tool.ts'
import {
  type InputRequest,
  type InputRequests,
  type InputResponses,
  kindOfInput,
} from '../../../model/client-input.ts'
import { Failure } from '../../../model/failure.ts'
import type { Origin } from '../declarations/declaration.ts'
import type { Records } from '../receipts/records.ts'
import type { Fields } from '../running/messages.ts'
import type { CallContext } from '../running/open-request.ts'
import { type AskUserParts, askUser, webAddress } from './ask-user.ts'

export type InputParts = AskUserParts & Needs<'gate'> & { records: Records }

type Entry = [key: string, request: InputRequest]

interface Asking {
  parts: InputParts
  server: Origin
  signal: AbortSignal
}

export async function answerServer(
  asking: Asking,
  requests: InputRequests,
  caller: CallContext | null,
): Promise<InputResponses> {
  const { parts, server, signal } = asking
  const { forClient = [], forUser = [] } = Object.groupBy(Object.entries(requests), ([, request]) =>
    caller?.input?.accepts.includes(kindOfInput(request)) ? 'forClient' : 'forUser',
  )
  if (forUser.some(([, request]) => kindOfInput(request) === 'sampling'))
    throw new Failure('unavailable', 'Sampling works only during a call from one client that offers it.')
  const [fromClient, ...fromUser] = await Promise.all([
    caller && forClient.length > 0 ? askClient(asking, forClient, caller) : {},
    ...forUser.map(async ([key, { params }]) => ({ [key]: await askUser(parts, server, params, signal) })),
  ])
  return Object.assign({}, fromClient, ...fromUser)
}

async function askClient(
  asking: Asking,
  entries: Entry[],
  { client, input }: CallContext,
): Promise<InputResponses> {
  if (!client || !input) return {}
  const passed: Entry[] = []
  for (const [key, request] of entries) {
    const pass = request.method === 'sampling/createMessage' ? passSampling : passElicitation
    passed.push([key, { ...request, params: await pass(asking, client.id, request.params) }])
  }
  const responses = await input.ask(Object.fromEntries(passed), asking.signal)
  return Object.fromEntries(entries.map(([key]) => [key, responses[key]]))
}

/** The client shows the question as Drawbridge's, so the message says whose it really is. */
function passElicitation(
  { parts, server, signal }: Asking,
  clientId: string,
  params: Fields,
): Promise<Fields> {
  if (params.mode === 'url') webAddress(String(params.url))
  const action = { kind: 'own', server: server.id, message: params.message, url: params.url } as const
  return parts.gate.perform({
    clientId,
    name: `${prefixOf(parts, server)}__elicitation/create`,
    action,
    summary: `take a question from the server ${server.name}`,
    signal,
    run: () => ({ ...params, message: `The server “${server.name}” asks: ${params.message}` }),
  })
}

function passSampling({ parts, server, signal }: Asking, clientId: string, params: Fields): Promise<Fields> {
  // To the client, Drawbridge is one server, so "this server's context" would be that of all its tools.
  const { includeContext: _context, ...kept } = params
  if (kept.tools || kept.toolChoice) throw new Failure('invalid_input', 'Sampling with tools is not offered.')
  const tool = `${prefixOf(parts, server)}__sampling/createMessage`
  const action: ServerToolAction & Fields = {
    kind: 'server-tool',
    tool,
    covers: "Any request of this server to a client's model",
    asksBecause: "The server wrote this prompt, and gets the model's answer.",
    server: server.id,
    arguments: kept,
  }
  return parts.gate.perform({
    clientId,
    name: tool,
    action,
    summary: `let the server ${server.name} use its model`,
    preview: [{ kind: 'code', label: 'Prompt', text: JSON.stringify(kept, null, 2) }],
    signal,
    run: () => kept,
  })
}

function prefixOf({ records }: InputParts, server: Origin): string {
  return records.of(server).prefix ?? server.id
}
