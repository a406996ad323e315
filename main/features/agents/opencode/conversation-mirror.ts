// Mirrors one opencode conversation into a run: its transcript, its state and its permission questions.

import { logged } from '../../../lib/diagnostics.ts'
import type { Listener } from '../driver.ts'
import { toolProgress } from '../tool-progress.ts'
import { type OpencodeApi, sessionPath } from './api.ts'
import {
  messagesSchema,
  type OpencodeEvent,
  type Part,
  type Permission,
  permissionSchema,
  statusesSchema,
} from './events.ts'

const MESSAGES_CAUGHT_UP = 100

export interface Conversation {
  api: OpencodeApi
  sessionId: string
  /** Whether the server is the run's alone, so that its other sessions are this one's subagents. */
  ownsServer: boolean
}

export class ConversationMirror {
  readonly #conversation: Conversation
  readonly #listener: Listener
  readonly #prompts = new Set<string>()
  readonly #questions = new Map<string, AbortController>()
  /** A run's transcript already has what came before, perhaps by the other channel. */
  readonly #since: number

  constructor(conversation: Conversation, listener: Listener) {
    this.#conversation = conversation
    this.#listener = listener
    this.#since = conversation.ownsServer ? Date.now() : 0
  }

  /** The stream has no replay, so what it missed is read from the server's state. */
  async catchUp(): Promise<void> {
    const { api, sessionId } = this.#conversation
    const path = `${sessionPath(sessionId)}/message?limit=${MESSAGES_CAUGHT_UP}`
    for (const { info, parts } of messagesSchema.parse(await api.call(path))) {
      if (info.role === 'user') this.#prompts.add(info.id)
      if (info.time.created >= this.#since) for (const part of parts) this.#show(part)
    }
    const waiting = permissionSchema.array().parse(await api.call('/permission'))
    for (const permission of waiting) void this.#ask(permission)
    await this.#readStatus()
  }

  hear({ type, properties }: OpencodeEvent): void {
    const { transcript } = this.#listener
    if (type === 'permission.asked') void this.#ask(properties)
    else if (type === 'permission.replied') this.#questions.get(properties.requestID)?.abort()
    else if (properties.sessionID !== this.#conversation.sessionId) return
    else if (type === 'message.part.updated') this.#show(properties.part)
    else if (type === 'message.part.delta') transcript.append(keyOf(properties.partID), properties.delta)
    else if (type === 'message.updated') {
      if (properties.info.role === 'user') this.#prompts.add(properties.info.id)
    } else if (type === 'session.status') {
      const { type: status, message } = properties.status
      if (status === 'retry')
        transcript.add({ kind: 'warning', text: `The agent is trying again: ${message}` })
      if (status === 'idle') this.withdrawQuestions()
      this.#listener.setBusy(status !== 'idle')
    } else if (type === 'session.error') {
      const { name, data } = properties.error
      transcript.add({ kind: 'warning', text: `The agent reported an error: ${data.message ?? name}` })
      // A turn that fails before it starts is followed by no status.
      this.#readStatus().catch(logged('Reading an agent’s status'))
    } else
      transcript.add({ kind: 'note', text: 'The agent has a question. Answer it in opencode, or interrupt.' })
  }

  withdrawQuestions(): void {
    for (const question of this.#questions.values()) question.abort()
    this.#questions.clear()
  }

  async #readStatus(): Promise<void> {
    const { api, sessionId } = this.#conversation
    const status = statusesSchema.parse(await api.call('/session/status'))[sessionId]
    this.#listener.setBusy(status !== undefined && status.type !== 'idle')
  }

  #show({ id, messageID, type, text, synthetic, tool, state }: Part): void {
    const { transcript } = this.#listener
    // What Drawbridge delivered is there already, under the id that it chose.
    if (synthetic || transcript.has(id)) return
    if (type === 'text')
      transcript.put(keyOf(id), { kind: this.#prompts.has(messageID) ? 'message' : 'text', text })
    else if (type === 'reasoning') transcript.put(keyOf(id), { kind: 'thought', text })
    else if (type === 'tool' && state) {
      const status = state.status === 'completed' ? 'done' : state.status === 'error' ? 'failed' : 'pending'
      transcript.put(keyOf(id), {
        kind: 'tool',
        title: `${tool} ${state.title || JSON.stringify(state.input ?? {})}`,
        text: state.error ?? state.output,
        ...toolProgress(status, state.input, state),
      })
    }
  }

  async #ask({ id, sessionID, permission, patterns, metadata }: Permission): Promise<void> {
    const { api, sessionId, ownsServer } = this.#conversation
    if (this.#questions.has(id) || (!ownsServer && sessionID !== sessionId)) return
    const withdrawal = new AbortController()
    this.#questions.set(id, withdrawal)
    const shown = metadata.command ?? metadata.diff
    const verdict = await this.#listener.ask(
      {
        title: `${permission}: ${patterns.join(', ')}`,
        detail: typeof shown === 'string' ? shown : JSON.stringify(metadata, null, 2),
        offersAlways: true,
      },
      withdrawal.signal,
    )
    if (withdrawal.signal.aborted) return
    this.#questions.delete(id)
    // If the answer is lost, so is the stream, and catching up asks again.
    await api
      .call(`/permission/${encodeURIComponent(id)}/reply`, { reply: verdict === 'deny' ? 'reject' : verdict })
      .catch(logged('Answering an agent’s question'))
  }
}

/** The prefix keeps an agent from naming, and so rewriting, an entry that is not its own. */
function keyOf(partId: string): string {
  return `part ${partId}`
}
