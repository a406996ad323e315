// Serves the servers' resources, prompts and completions. The lists come from memory. Whatever reaches a
// server passes the gate first, like a tool named <server>__resources/read or <server>__prompts/get.
import { z } from 'zod'
import type { ContentRequest, ContentResult } from '../../../core/gate/content.ts'
import type { Needs } from '../../../core/needs.ts'
import { decide } from '../../../core/permissions/permissions.ts'
import type { ServerToolAction } from '../../../core/permissions/server-tool.ts'
import { doNothing } from '../../../lib/diagnostics.ts'
import { Failure } from '../../../model/failure.ts'
import { offeredName } from '../child-tool.ts'
import type { Fields, Method } from '../running/messages.ts'
import { SILENCE_MS } from '../running/open-request.ts'
import type { Server } from '../server.ts'
import { listAddressed, locate, type Offer } from './addresses.ts'
import { LONGEST_URI } from './catalog.ts'

type Parts = Needs<'gate' | 'clients' | 'policies' | 'grants'>

export interface ServerOffer extends Offer {
  server: Server
}

/** One use of a server. `summary` follows "NAME wants to", and is followed by the server's name. */
interface Use {
  offer: ServerOffer
  permission: keyof typeof COVERS
  params: Fields
  summary: string
}

const COVERS = { 'resources/read': 'Any resource of this server', 'prompts/get': 'Any prompt of this server' }
const NO_COMPLETIONS = { completion: { values: [] } }

const uri = z.string().max(LONGEST_URI)
const texts = z.record(z.string(), z.string()).optional()
const byUri = z.object({ uri })
const promptRequest = z.object({ name: z.string(), arguments: texts })
const completionRequest = z.object({
  ref: z.discriminatedUnion('type', [
    z.object({ type: z.literal('ref/prompt'), name: z.string() }),
    z.object({ type: z.literal('ref/resource'), uri }),
  ]),
  argument: z.object({ name: z.string(), value: z.string() }),
  context: z.object({ arguments: texts }).optional(),
})

export class HostedContent {
  readonly #parts: Parts
  readonly #offersTo: (clientId: string) => ServerOffer[]

  constructor(parts: Parts, offersTo: (clientId: string) => ServerOffer[]) {
    this.#parts = parts
    this.#offersTo = offersTo
  }

  async serve(request: ContentRequest): Promise<ContentResult> {
    const offers = this.#offersTo(request.clientId)
    switch (request.method) {
      case 'resources/list':
        for (const { server } of offers) server.refreshCatalog()
        return { resources: listAddressed(offers, 'uri', ({ resources }) => resources) }
      case 'resources/templates/list':
        return { resourceTemplates: listAddressed(offers, 'uriTemplate', ({ templates }) => templates) }
      case 'prompts/list':
        return {
          prompts: offers.flatMap(({ prefix, catalog }) =>
            catalog.prompts.map((prompt) => ({ ...prompt, name: offeredName(prefix, prompt.name) })),
          ),
        }
      case 'resources/read':
        return this.#forward(request, 'resources/read', resourceUse('read', offers, request))
      case 'resources/subscribe':
        return this.#subscribe(request, resourceUse('follow', offers, request))
      case 'prompts/get': {
        const given = read(promptRequest, request)
        const [offer, name] = findPrompt(offers, given.name)
        const use = { offer, params: { ...given, name }, summary: `use the prompt ${name}` }
        return this.#forward(request, 'prompts/get', { ...use, permission: 'prompts/get' })
      }
      case 'completion/complete':
        return this.#complete(request, offers)
    }
  }

  #forward(request: ContentRequest, method: Method, use: Use): Promise<ContentResult> {
    const { clientId, signal, input } = request
    return this.#perform(request, use, (isPlanned) => {
      const deadline = Date.now() + SILENCE_MS
      const context = { client: { id: clientId }, signal, input, deadline, progress: doNothing }
      return use.offer.server.request(method, use.params, isPlanned, context)
    })
  }

  async #subscribe(request: ContentRequest, use: Use): Promise<ContentResult> {
    const { clientId, signal, onUpdate } = request
    const { server, catalog } = use.offer
    if (!catalog.hasSubscriptions)
      throw new Failure('invalid_input', `The server ${server.entry.name} does not announce changes.`)
    await this.#perform(request, use, (isPlanned) => {
      if (!isPlanned()) throw new Failure('conflict', 'The server has changed. Subscribe again.')
      signal.throwIfAborted()
      const declared = server.inspection?.content.declarationDigest
      const announce = (): void => {
        const isSame = server.inspection?.content.declarationDigest === declared
        if (isSame && this.#isOffered(server, clientId)) onUpdate()
      }
      const unpaired = new AbortController()
      const ended = AbortSignal.any([signal, unpaired.signal])
      ended.addEventListener(
        'abort',
        this.#parts.clients.removed.on(({ id }) => id === clientId && unpaired.abort()),
      )
      return server.subscriptions.add(String(use.params.uri), announce, ended)
    })
    return {}
  }

  /** A completion is sent at each keystroke, so it never asks. It is empty until its prompt or resource is allowed. */
  async #complete(request: ContentRequest, offers: ServerOffer[]): Promise<ContentResult> {
    const { clients, policies, grants } = this.#parts
    const { ref, ...given } = read(completionRequest, request)
    const isPrompt = ref.type === 'ref/prompt'
    const [offer, own] = isPrompt ? findPrompt(offers, ref.name) : locate(offers, ref.uri)
    const use: Use = {
      offer,
      permission: isPrompt ? 'prompts/get' : 'resources/read',
      params: { ...given, ref: { ...ref, [isPrompt ? 'name' : 'uri']: own } },
      summary: `complete an argument of ${own.slice(0, 200)}`,
    }
    const client = clients.get(request.clientId)
    const decision = client && decide(actionOf(use), policies.of(client), grants.of(client.id))
    if (!offer.catalog.hasCompletions || decision?.verdict !== 'allow') return NO_COMPLETIONS
    return this.#forward(request, 'completion/complete', use)
  }

  #isOffered(server: Server, clientId: string): boolean {
    return this.#offersTo(clientId).some((offer) => offer.server === server)
  }

  #perform<T>(request: ContentRequest, use: Use, run: (isPlanned: () => boolean) => Promise<T>): Promise<T> {
    const { clientId, method, signal } = request
    const { server, prefix } = use.offer
    const action = actionOf(use)
    // The answer may come long after the question, when the server or the client's access is another.
    const isPlanned = (): boolean =>
      server.inspection?.content.digest === action.version && this.#isOffered(server, clientId)
    return this.#parts.gate.perform({
      clientId,
      name: `${prefix}__${method}`,
      action,
      summary: `${use.summary} of the server ${server.entry.name}`,
      preview: [
        { kind: 'code', label: 'Request', text: JSON.stringify(use.params, null, 2) },
        { kind: 'facts', rows: [['Declared in', server.entry.file]] },
      ],
      signal,
      run: () => run(isPlanned),
    })
  }
}

function actionOf({ offer, permission, params }: Use): ServerToolAction & Fields {
  const { server, prefix } = offer
  return {
    kind: 'server-tool',
    tool: `${prefix}__${permission}`,
    covers: COVERS[permission],
    server: server.entry.id,
    version: server.inspection?.content.digest,
    arguments: params,
  }
}

function resourceUse(verb: string, offers: ServerOffer[], request: ContentRequest): Use {
  const [offer, own] = locate(offers, read(byUri, request).uri)
  return {
    offer,
    permission: 'resources/read',
    params: { uri: own },
    summary: `${verb} ${own.slice(0, 200)}`,
  }
}

/** Gives the prompt's server, and its name there. */
function findPrompt(offers: ServerOffer[], name: string): [ServerOffer, string] {
  for (const offer of offers) {
    const prompt = offer.catalog.prompts.find((each) => offeredName(offer.prefix, each.name) === name)
    if (prompt) return [offer, prompt.name]
  }
  throw new Failure('not_found', `There is no prompt named ${name.slice(0, 130)}. List the prompts again.`)
}

function read<T>(schema: z.ZodType<T>, { params }: ContentRequest): T {
  const { data, error } = schema.safeParse(params)
  if (error) throw new Failure('invalid_input', z.prettifyError(error))
  return data
}
