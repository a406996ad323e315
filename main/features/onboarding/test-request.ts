// "Send a test request": a real MCP client on the real socket, paired and asked about like any other.
// It runs in main, because a process that Drawbridge started may not connect.
import { once } from 'node:events'
import { createRequire } from 'node:module'
import { connect } from 'node:net'
import { join } from 'node:path'
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'
import type { TestRequest } from '../../../preload/contract/onboarding.ts'
import type { Needs } from '../../core/needs.ts'
import { Signal } from '../../lib/signal.ts'
import type { Client } from '../../model/client.ts'
import { Failure, messageOf } from '../../model/failure.ts'

type Parts = Needs<'paths' | 'host' | 'settings' | 'requests' | 'clients'>

const NAME = 'Drawbridge test'
/** No rule can match a substitution, so the request offers no "Always allow" that would outlast the test. */
const COMMAND = 'echo "Hello from $(pwd)"'
const ENDED = 'the test request ended'

function isTestClient({ name, origin }: Client): boolean {
  return name.startsWith(NAME) && origin.kind === 'local' && origin.program.executable === process.execPath
}

export class Tester {
  readonly changed = new Signal()
  state: TestRequest = { stage: 'idle' }
  readonly #core: Parts
  #running: { name: string; stop: AbortController; wasAsked: boolean } | null = null
  #denials = 0

  constructor(core: Parts) {
    this.#core = core
    core.requests.changed.on(() => this.#follow())
    // One is left if the app was killed in the middle of a test.
    this.#forgetClients()
  }

  send(): void {
    const { settings } = this.#core
    if (this.#running) throw new Failure('conflict', 'A test request is already on its way.')
    const folder = settings.folders.find(({ access }) => access === 'write') ?? settings.folders[0]
    if (!folder) throw new Failure('not_found', 'Choose a folder first: the test runs a command in it.')
    void this.#run(folder.path)
  }

  cancel(): void {
    this.#running?.stop.abort()
  }

  async #run(cwd: string): Promise<void> {
    // A denied pairing stands for a minute under its name, and a newcomer will want to try again at once.
    const name = this.#denials === 0 ? NAME : `${NAME} ${this.#denials + 1}`
    const running = { name, stop: new AbortController(), wasAsked: false }
    this.#running = running
    this.#set({ stage: 'connecting' })
    const outcome = await this.#call(name, cwd, running.stop.signal).then(
      (result) => outcomeOf(result, running.wasAsked),
      (error): TestRequest =>
        running.stop.signal.aborted ? { stage: 'idle' } : { stage: 'failed', message: messageOf(error) },
    )
    this.#running = null
    if (outcome.stage === 'denied') this.#denials++
    this.#core.requests.endAll(ENDED, ({ client }) => client?.name === name)
    this.#forgetClients()
    this.#set(outcome)
  }

  async #call(name: string, cwd: string, signal: AbortSignal): Promise<CallToolResult> {
    const { paths, host } = this.#core
    const bundle = join(paths.dist, 'test-client.cjs')
    const { connectClient }: typeof import('./test-client.entry.ts') = createRequire(bundle)(bundle)
    const socket = connect(paths.socket)
    try {
      await once(socket, 'connect', { signal })
      const client = await connectClient(socket, { name, version: host.version }, signal)
      const call = { name: 'shell_exec', arguments: { command: COMMAND, cwd } }
      for (;;) {
        const result = (await client.callTool(call, undefined, { signal })) as CallToolResult
        if (!textOf(result).startsWith('approval_pending:')) return result
      }
    } finally {
      socket.destroy()
    }
  }

  #follow(): void {
    const running = this.#running
    if (!running) return
    const request = this.#core.requests.list().find(({ client }) => client?.name === running.name)
    if (request?.kind === 'call') running.wasAsked = true
    if (request) this.#set({ stage: request.kind === 'pairing' ? 'pairing' : 'asking' })
    else if (running.wasAsked) this.#set({ stage: 'running' })
  }

  #forgetClients(): void {
    const { clients } = this.#core
    for (const { id } of clients.list().filter(isTestClient)) clients.remove(id, ENDED)
  }

  #set(state: TestRequest): void {
    this.state = state
    this.changed.emit()
  }
}

function outcomeOf(result: CallToolResult, wasAsked: boolean): TestRequest {
  const text = textOf(result)
  const { exit_code, stdout } = result.structuredContent ?? {}
  if (exit_code === 0) return { stage: 'done', output: String(stdout).trim(), wasAsked }
  return /^denied: The user/.test(text) ? { stage: 'denied' } : { stage: 'failed', message: text }
}

function textOf({ content }: CallToolResult): string {
  return content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n')
}
