// Checks and bounds what a server asks before main hears of it. Roots are answered here.
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ErrorCode,
  McpError,
  type Root,
} from '@modelcontextprotocol/sdk/types.js'
import { isDeeperThan } from '../../../../lib/depth.ts'
import { RateLimiter } from '../../../../lib/rate-limiter.ts'
import type { InputRequest, InputResponses } from '../../../../model/client-input.ts'
import type { Fields } from '../messages.ts'
import type { MainEnd } from './main-end.ts'

const MOST_PER_MINUTE = 120
const MOST_AT_ONCE = 20
const MOST_DEPTH = 64
const KINDS = new Map<unknown, { schema: { safeParse(value: unknown): { success: boolean } }; kb: number }>([
  ['elicitation/create', { schema: ElicitRequestSchema, kb: 64 }],
  ['sampling/createMessage', { schema: CreateMessageRequestSchema, kb: 1024 }],
])

export class ServerQuestions {
  readonly #main: MainEnd
  readonly #roots: Root[]
  readonly #rate = new RateLimiter(MOST_PER_MINUTE, 60_000)
  #lastId = 0
  #open = 0

  constructor(main: MainEnd, roots: Root[]) {
    this.#main = main
    this.#roots = roots
  }

  async ask(requests: Fields, id: number | null, signal: AbortSignal | undefined): Promise<InputResponses> {
    const all = Object.entries(requests)
    const isForRoots = ([, request]: [string, unknown]): boolean => Object(request).method === 'roots/list'
    const roots = Object.fromEntries(all.filter(isForRoots).map(([key]) => [key, { roots: this.#roots }]))
    const others = all.filter((entry) => !isForRoots(entry))
    if (others.length === 0) return roots
    if (this.#open + others.length > MOST_AT_ONCE || !others.every(() => this.#rate.take()))
      throw new Error(`A server may ask ${MOST_AT_ONCE} questions at once, and ${MOST_PER_MINUTE} a minute.`)
    const checked = Object.fromEntries(others.map(([key, request]) => [key, check(request)]))

    signal?.throwIfAborted()
    const question = ++this.#lastId
    const withdraw = (): void => this.#main.notify('withdraw', question)
    signal?.addEventListener('abort', withdraw)
    this.#open += others.length
    try {
      return { ...(await this.#main.call('ask', question, id, checked)), ...roots }
    } finally {
      this.#open -= others.length
      signal?.removeEventListener('abort', withdraw)
    }
  }
}

function check(request: unknown): InputRequest {
  const { method, params } = Object(request) as InputRequest
  const kind = KINDS.get(method)
  if (!kind) throw new McpError(ErrorCode.MethodNotFound, 'Method not found')
  if (isDeeperThan(MOST_DEPTH, params) || JSON.stringify(params ?? {}).length > kind.kb * 1024)
    throw new McpError(ErrorCode.InvalidParams, `${method} may hold ${kind.kb} KB and ${MOST_DEPTH} levels.`)
  // The 2026 protocol has dropped the id that a legacy client still needs for an address.
  const whole = params?.mode === 'url' ? { elicitationId: crypto.randomUUID(), ...params } : params
  if (!kind.schema.safeParse({ method, params: whole }).success)
    throw new McpError(ErrorCode.InvalidParams, `The parameters of ${method} are not valid.`)
  const { _meta, task: _task, ...kept } = whole
  return { method, params: kept }
}
