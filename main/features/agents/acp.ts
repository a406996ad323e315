// Drives an agent over the Agent Client Protocol, on its standard input and output.
import { Readable, Writable } from 'node:stream'
import type * as Acp from '@agentclientprotocol/sdk'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Driver, Listener } from './driver.ts'
import { toolProgress } from './tool-progress.ts'

const LARGEST_MESSAGE_BYTES = 16 << 20
const STATUSES = { pending: 'pending', in_progress: 'pending', completed: 'done', failed: 'failed' } as const
const OPTION_KINDS = { once: 'allow_once', always: 'allow_always', deny: 'reject_once' } as const
/**
 * Claude's adapter would start the hooks and servers that a workspace declares, which have no receipt. Turning
 * those off also drops the workspace's instructions. Other agents ignore these keys.
 */
const SESSION_META = {
  claudeCode: { options: { settingSources: ['user'], strictMcpConfig: true } },
  systemPrompt: { append: 'If the working folder has a CLAUDE.md, read it first.' },
}

export class AcpDriver implements Driver {
  readonly channel = 'acp'
  readonly #listener: Listener
  readonly #connection: Acp.ClientConnection
  #capabilities: Acp.AgentCapabilities | undefined
  /** Null while a conversation is loaded, since the agent then repeats what the transcript has. */
  #sessionId: string | null = null
  #turn = { key: '', questions: new AbortController() }

  static async connect(input: Writable, output: Readable, listener: Listener): Promise<AcpDriver> {
    const library = await import('@agentclientprotocol/sdk')
    const stream = library.ndJsonStream(Writable.toWeb(input), Readable.toWeb(output) as ReadableStream, {
      maxMessageBytes: LARGEST_MESSAGE_BYTES,
    })
    const driver = new AcpDriver(library.client({ name: 'Drawbridge' }), stream, listener)
    // No file or terminal capability is offered: the agent uses its own, inside its sandbox.
    const { protocolVersion, agentCapabilities } = await driver.#connection.agent.request('initialize', {
      protocolVersion: library.PROTOCOL_VERSION,
      clientCapabilities: {},
    })
    if (protocolVersion !== library.PROTOCOL_VERSION) {
      throw new Failure('unavailable', `it speaks version ${protocolVersion} of the Agent Client Protocol`)
    }
    driver.#capabilities = agentCapabilities
    return driver
  }

  private constructor(app: Acp.ClientApp, stream: Acp.Stream, listener: Listener) {
    this.#listener = listener
    this.#connection = app
      .onNotification('session/update', ({ params }) => this.#show(params))
      .onRequest('session/request_permission', ({ params, signal }) => this.#ask(params, signal))
      .connect(stream)
  }

  get closed(): Promise<void> {
    return this.#connection.closed
  }

  /** Starts a conversation, or takes up an earlier one. Gives its id. */
  async open(cwd: string, mcpServers: Acp.McpServer[], earlier: string | null): Promise<string> {
    const { agent } = this.#connection
    const place = { cwd, mcpServers, _meta: SESSION_META }
    if (earlier === null) {
      const opened: Promise<Acp.NewSessionResponse> = agent.request('session/new', place)
      const { sessionId } = await opened.catch(rethrow)
      this.#sessionId = sessionId
      return sessionId
    }
    const known = { ...place, sessionId: earlier }
    if (this.#capabilities?.sessionCapabilities?.resume)
      await agent.request('session/resume', known).catch(rethrow)
    else if (this.#capabilities?.loadSession) await agent.request('session/load', known).catch(rethrow)
    else throw new Failure('unavailable', 'this agent cannot take up an earlier conversation')
    this.#sessionId = earlier
    return earlier
  }

  async deliver(text: string, key: string): Promise<void> {
    const { transcript } = this.#listener
    const turn = { key, questions: new AbortController() }
    this.#turn = turn
    void this.#connection.agent
      .request('session/prompt', { sessionId: this.#sessionId ?? '', prompt: [{ type: 'text', text }] })
      .then(({ stopReason }) => {
        if (stopReason !== 'end_turn')
          transcript.add({ kind: 'note', text: `The turn ended early: ${stopReason.replaceAll('_', ' ')}.` })
      })
      .catch((error) => {
        if (!this.#connection.signal.aborted)
          transcript.add({ kind: 'warning', text: `The agent reported an error: ${causeOf(error)}` })
      })
      .finally(() => {
        this.#withdrawQuestions()
        if (!this.#connection.signal.aborted) this.#listener.setBusy(false)
      })
  }

  async interrupt(): Promise<void> {
    await this.#connection.agent.notify('session/cancel', { sessionId: this.#sessionId ?? '' })
    this.#withdrawQuestions()
  }

  #withdrawQuestions(): void {
    this.#turn.questions.abort()
    this.#turn.questions = new AbortController()
  }

  #show({ sessionId, update }: Acp.SessionNotification): void {
    if (sessionId !== this.#sessionId) return
    const { transcript } = this.#listener
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        transcript.stream('text', textOf(update.content))
        break
      case 'agent_thought_chunk':
        transcript.stream('thought', textOf(update.content))
        break
      case 'tool_call':
      case 'tool_call_update':
        // The prefix keeps an agent from naming, and so rewriting, an entry that is not a tool's.
        transcript.put(`tool ${this.#turn.key} ${update.toolCallId.slice(0, 200)}`, {
          kind: 'tool',
          title: update.title ?? undefined,
          ...toolProgress(
            update.status ? STATUSES[update.status] : undefined,
            update.rawInput,
            update.rawOutput,
          ),
          text: update.content?.map(outputOf).join('\n'),
        })
        break
      case 'plan':
        transcript.put(`plan ${this.#turn.key}`, {
          kind: 'tool',
          title: 'Plan',
          text: update.entries.map(({ content, status }) => `${status}: ${content}`).join('\n'),
        })
        break
    }
  }

  async #ask(
    { toolCall, options }: Acp.RequestPermissionRequest,
    cancelled: AbortSignal,
  ): Promise<Acp.RequestPermissionResponse> {
    const signal = AbortSignal.any([cancelled, this.#turn.questions.signal])
    const verdict = await this.#listener.ask(
      {
        title: toolCall.title ?? toolCall.kind ?? 'Unnamed',
        detail: toolCall.rawInput
          ? JSON.stringify(toolCall.rawInput, null, 2)
          : (toolCall.content?.map(outputOf).join('\n') ?? ''),
        offersAlways: options.some(({ kind }) => kind === 'allow_always'),
      },
      signal,
    )
    const option = signal.aborted ? undefined : options.find(({ kind }) => kind === OPTION_KINDS[verdict])
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } }
  }
}

/** Whatever an agent throws arrives as "Internal error", with its own words in `data`. */
function causeOf(error: unknown): string {
  const { data } = Object(error) as { data?: unknown }
  const { details, message } = Object(data) as { details?: unknown; message?: unknown }
  const words = [details, message, data].find((each) => typeof each === 'string')
  return words && !messageOf(error).includes(words) ? `${messageOf(error)}: ${words}` : messageOf(error)
}

function rethrow(error: unknown): never {
  throw new Failure('unavailable', causeOf(error))
}

function textOf(content: Acp.ContentBlock): string {
  return content.type === 'text' ? content.text : `[${content.type}]`
}

function outputOf(part: Acp.ToolCallContent): string {
  if (part.type === 'diff') return `${part.path}\n${part.newText}`
  return part.type === 'content' ? textOf(part.content) : ''
}
