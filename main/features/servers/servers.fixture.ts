// The real gate, keepers and sandbox with servers on top, in plain Node. Needs the build.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { expect } from 'vitest'
import { SHOP, startGate } from '../../core/gate/gate.fixture.ts'
import { startServers } from './start.ts'

export const CHILD = readFileSync(join(import.meta.dirname, '../../../e2e/fixtures/child-server.mjs'), 'utf8')
export const KID = { command: 'node', args: ['server.mjs'] }

export function writeIn(folder, name, content, mode = 0o644) {
  const path = resolve(folder, name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode })
  return path
}

/** Strict is off, and ~/shop is allowed and holds server.mjs. `restart` plays Quit and the next start. */
export function startWorld({ settings = {}, stored = new Map(), ...options } = {}) {
  const file = { strictApprovals: false, ...SHOP, ...settings }
  const keychain = {
    state: { kind: 'ready' },
    secrets: new Set(stored.values()),
    conceal: (secret) => keychain.secrets.add(secret) && (() => keychain.secrets.delete(secret)),
    get: async (name) => stored.get(name) ?? null,
    set: async (name, value) => void (stored.set(name, value) && keychain.secrets.add(value)),
    delete: async (name) => void stored.delete(name),
  }
  const env = { SHELL: '/bin/sh', PATH: dirname(process.execPath), APP_ONLY: 'not for servers' }
  const core = startGate({ file, keychain, env, ...options })
  const write = (name, content, mode?) => writeIn(core.shop, name, content, mode)
  if (!existsSync(join(core.shop, 'server.mjs'))) write('server.mjs', CHILD)
  startServers(core)
  if (!core.clients.get('client')) core.pair('client')

  const quit = core.stop
  const state = () => core.view.attach(() => {}).state
  const server = (name = 'kid') => state().servers.find((each) => each.name === name)
  const until = (kind, name?) => expect.poll(() => server(name)?.state).toMatchObject({ kind })
  const request = async () => {
    await expect.poll(() => core.requests.count).toBeGreaterThan(0)
    return core.requests.list()[0]
  }
  const answer = async (choice) => {
    const { id, hash } = await request()
    core.requests.answer({ id, hash, choice }, 'the user')
  }
  const declare = (servers, name = '.mcp.json') => write(name, { mcpServers: servers })
  return {
    ...core,
    stored,
    write,
    declare,
    state,
    server,
    until,
    request,
    answer,
    /** All that a request shows, as one text. */
    shown: async () =>
      (await request()).blocks
        .map(({ text, rows, items }) => text ?? (rows ?? items.map(Object.values)).join('\n'))
        .join('\n'),
    async trusted(entry = KID) {
      declare({ kid: entry })
      await answer('trust')
      await until('running')
    },
    lines: (name) =>
      existsSync(join(core.shop, name)) ? readFileSync(join(core.shop, name), 'utf8').trim().split('\n') : [],
    starts: () =>
      core.audit.events.filter(
        ({ kind, summary }) => kind === 'system' && summary.startsWith('Starting the server'),
      ).length,
    names: (clientId = 'client') => core.gate.list(clientId).map(({ name }) => name),
    use: (tool, args = {}) => core.call('client', tool, args).text,
    /** A request for a resource, a prompt or a completion. */
    serve: (method, params = {}, more = {}) =>
      core.content.serve({
        clientId: 'client',
        method,
        params,
        signal: new AbortController().signal,
        ...more,
      }),
    async send(name, input) {
      const reply = await core.userCommands.dispatch(name, input)
      if (!reply.ok) throw new Error(reply.message)
      return reply.value
    },
    async restart(whileClosed = () => {}, hasKey = options.key !== null) {
      await quit()
      whileClosed()
      const key = hasKey ? { bytes: Buffer.alloc(32, 1), isNew: false } : null
      return startWorld({ paths: core.paths, file: null, key, stored, host: options.host })
    },
  }
}
