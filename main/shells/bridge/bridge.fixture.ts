// Runs the real bridge child and relay in plain Node. Stand-ins for the gate and the clients let a test time each call.
import { spawn } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { connect } from 'node:net'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { Client as ModernClient } from '@modelcontextprotocol/client'
import { StdioClientTransport as ModernStdio } from '@modelcontextprotocol/client/stdio'
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport as LegacyStdio } from '@modelcontextprotocol/sdk/client/stdio.js'
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect, onTestFinished } from 'vitest'
import { startGate } from '../../core/gate/gate.fixture.ts'
import { findPaths, makePrivateFolder } from '../../core/host/paths.ts'
import { forkUtility } from '../../core/host/utility.fixture.ts'
import { Signal } from '../../lib/signal.ts'
import { startBridge } from './start.ts'

export const ERAS = ['legacy', 'modern']

export function scratchPaths(below = '') {
  const folder = mkdtempSync(join(tmpdir(), 'bridge-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  mkdirSync(join(folder, below), { recursive: true })
  return findPaths(join(folder, below), resolve('.'))
}

/** The tool `echo` answers at once. Any other waits for its entry in `calls` to be finished. */
export async function startApp(paths = scratchPaths()) {
  makePrivateFolder(paths.data)
  const tasks = []
  const app = { paths, calls: [], met: [], notes: [], children: [], known: new Set(), connected: 0 }
  const core = {
    ...startGate({ paths }),
    audit: { note: (entry) => app.notes.push(entry.summary) },
    onQuit: (task) => tasks.push(task),
    host: {
      version: '1.2.3',
      resumed: new Signal(),
      forkUtility(bundle) {
        const child = forkUtility(bundle)
        app.children.push(child)
        return child
      },
    },
    clients: {
      removed: new Signal(),
      get: (id) => (app.known.has(id) ? { id } : undefined),
      async meet(peer, name) {
        app.met.push({ peer, name })
        app.known.add(name)
        return { id: name }
      },
      connect() {
        app.connected++
        return () => app.connected--
      },
    },
    gate: {
      list: () =>
        ['echo', 'wait'].map((name) => ({
          name,
          inputSchema: { type: 'object' },
          annotations: { readOnlyHint: name === 'echo' },
        })),
      call: (clientId, call) =>
        new Promise((resolve) => {
          const finish = (text) => resolve({ content: [{ type: 'text', text }] })
          app.calls.push({ ...call, clientId, finish })
          if (call.name === 'echo') finish(call.arguments.text)
        }),
    },
  }
  const quit = () => {
    for (const task of tasks.splice(0)) task()
  }
  onTestFinished(quit)
  const call = async (index) => {
    await expect.poll(() => app.calls.length).toBeGreaterThan(index)
    return app.calls[index]
  }
  return Object.assign(app, { core, quit, call, bridge: await startBridge(core) })
}

/** An SDK client of either era behind one interface. `transports` makes its transport. */
export async function connectClient(era, transports, name = 'tester') {
  const info = { name, version: '1' }
  const modern = era === 'modern'
  const client = modern
    ? new ModernClient(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } })
    : new LegacyClient(info)
  const session = { client, changes: 0, errors: [] }
  client.onerror = (error) => session.errors.push(error.message)
  client.setNotificationHandler(
    modern ? 'notifications/tools/list_changed' : ToolListChangedNotificationSchema,
    () => {
      session.changes++
    },
  )
  onTestFinished(() => client.close())
  await client.connect(transports[era]())
  return Object.assign(session, {
    listen: () => modern && client.listen({ toolsListChanged: true }),
    tools: async () => (await client.listTools()).tools.map((tool) => tool.name),
    async call(name, input = {}, options = {}) {
      const params = { name, arguments: input }
      const result = await (modern
        ? client.callTool(params, options)
        : client.callTool(params, undefined, options))
      return result.content[0].text
    },
  })
}

export function throughRelay(paths) {
  const options = { command: paths.cli, args: ['connect'], env: { HOME: paths.home, PATH: '/nowhere' } }
  return { legacy: () => new LegacyStdio(options), modern: () => new ModernStdio(options) }
}

function talk(input, output) {
  const lines = createInterface({ input: output })[Symbol.asyncIterator]()
  const write = (message) =>
    input.write(typeof message === 'string' ? message : `${JSON.stringify(message)}\n`)
  const next = async () => JSON.parse((await lines.next()).value)
  return {
    write,
    next,
    ask(message) {
      write(message)
      return next()
    },
  }
}

export function rawSocket(path) {
  const socket = connect(path)
  onTestFinished(() => void socket.destroy())
  return { ...talk(socket, socket), socket }
}

export function rawRelay(paths, [program, ...args] = [paths.cli, 'connect']) {
  const relay = spawn(program, args, { env: { HOME: paths.home }, stdio: ['pipe', 'pipe', 'inherit'] })
  onTestFinished(() => void relay.kill())
  return { ...talk(relay.stdin, relay.stdout), relay }
}

export const request = (id, method, params) => ({ jsonrpc: '2.0', id, method, params })
export const INITIALIZE = request(0, 'initialize', {
  protocolVersion: '2025-06-18',
  capabilities: {},
  clientInfo: { name: 'raw', version: '1' },
})
