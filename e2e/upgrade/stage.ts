// What the recording of a release and the upgrade test must have in common. Sealed files and the signed
// log hold absolute paths and cannot be rewritten, and a sign-in is bound to its address. So both use
// one fixed home folder and fixed ports, and runs on the same machine take turns.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { expect } from '@playwright/test'
import { serve } from '../fixtures/runs.ts'
import { SYSTEM_PATH } from '../support/desktop.ts'
import { connectMcp } from '../support/mcp.ts'

export const RELEASES = join(import.meta.dirname, 'releases')
export const HOME = '/tmp/drawbridge-upgrade'
export const PORT = 27428
export const SERVER_PORT = 27429
export const ORIGIN = `http://127.0.0.1:${PORT}`
const BIN = join(HOME, '.local/bin')

/** Waits for the turn, and moves the app's scratch home to an empty HOME. Gives the way to end the turn. */
export async function takeHome(drawbridge) {
  // The kernel frees an abstract socket's name when its process dies, so no lock is left behind.
  const lock = createServer().unref()
  await expect(() => once(lock.listen('\0drawbridge-upgrade'), 'listening')).toPass({ timeout: 120_000 })
  for (const folder of [drawbridge.home, HOME]) rmSync(folder, { recursive: true, force: true })
  mkdirSync(HOME, { mode: 0o700 })
  for (const key of ['project', 'data', 'settingsPath', 'home'])
    drawbridge[key] = drawbridge[key].replace(drawbridge.home, HOME)
  Object.assign(drawbridge.env, { HOME, PATH: `${BIN}:${SYSTEM_PATH}` })

  mkdirSync(BIN, { recursive: true })
  symlinkSync(process.execPath, join(BIN, 'node'))
  copyFileSync('/usr/bin/timeout', join(BIN, 'editor'))
  drawbridge.write(join(HOME, 'agent/package.json'), '{}')
  copyFileSync(join(import.meta.dirname, '../fixtures/scripted-agent.mjs'), join(HOME, 'agent/agent.mjs'))
  return () => lock.close()
}

/** A pairing is bound to the relay's parent program, which here has the same path on every machine. */
export function connectEditor(drawbridge, cli: string) {
  const script = `#!/bin/sh\nexec '${BIN}/editor' 10m '${cli}' "$@"\n`
  const launcher = drawbridge.write(join(BIN, 'editor.sh'), script, { mode: 0o755 })
  return connectMcp({ cli: launcher, env: { HOME, PATH: SYSTEM_PATH }, name: 'Editor' })
}

/** A child server whose one tool tells which Authorization header it was sent. */
export function serveIssues() {
  return serve(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end()
    const { id, method, params } = await json(request)
    if (id === undefined) return response.writeHead(202).end()
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'issues', version: '1' },
      },
      ping: {},
      'tools/list': { tools: [{ name: 'whoami', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: request.headers.authorization }] },
    }[method]
    const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } }
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
  }, SERVER_PORT)
}

/** Runs in a process of its own, since keytar takes the session bus from the environment. */
function withKeytar(env, code: string, input = '') {
  const script = `import keytar from 'keytar'; import { json } from 'node:stream/consumers'; ${code}`
  const options = { env, input, cwd: import.meta.dirname, encoding: 'utf8' }
  return execFileSync(process.execPath, ['--input-type=module', '-e', script], options)
}

export const readKeychain = (env) =>
  JSON.parse(withKeytar(env, `console.log(JSON.stringify(await keytar.findCredentials('Drawbridge')))`))

export const fillKeychain = (env, items) =>
  withKeytar(
    env,
    `for (const item of await json(process.stdin)) await keytar.setPassword('Drawbridge', item.account, item.password)`,
    JSON.stringify(items),
  )

/** What the window lists of the stored things. */
export async function storedLists(drawbridge) {
  const { clients, receipts, remoteBearers, remoteSignIns, runs, guide, allowlist } = await drawbridge.state()
  return {
    clients: clients.map(({ connected: _, ...stored }) => stored),
    runs: runs.map(({ id, agent, starter, ended }) => ({ id, agent, starter, ended })),
    checkpoints: await drawbridge.send('checkpoints.list', {}),
    receipts,
    remoteBearers,
    remoteSignIns,
    guide,
    allowlist,
  }
}
