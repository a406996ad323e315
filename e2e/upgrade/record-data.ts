// Uses a release as a user would, until it has stored something in every format.
import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect } from '@playwright/test'
import { launchChromium, oauthClient } from '../fixtures/remote.ts'
import { steps, watchRuns } from '../fixtures/runs.ts'
import { connectEditor, HOME, ORIGIN, PORT, SERVER_PORT, storedLists } from './stage.ts'

const SETTINGS = `{
  // Comments and unknown keys are the user's own.
  "note": "mine",
  "version": 1,
  "strictApprovals": false,
  "allowlist": {
    "folders": [
      { "path": "~/shop", "access": "write", "hide": [".env"] },
      { "path": "~/notes", "access": "write" },
      { "path": "~/manuals", "access": "read" },
    ],
    "commands": ["cat"],
    "unconfinedCommands": ["uname -s"],
    "serverTools": ["issues__whoami", "stock__echo"],
    "sites": ["https://shop.example/*"],
    "apps": ["/usr/bin/gedit"],
    "env": ["SHOP_MODE"],
    "redirectUris": ["https://shop.example/callback"]
  },
  "http": { "enabled": true, "port": ${PORT}, "publicUrl": null, "tunnel": "off" },
  "mcpServers": { "spare": { "command": "spare", "disabled": true } },
  "agents": { "scripted": { "command": "node", "args": ["${HOME}/agent/agent.mjs"], "internet": false } },
  "audit": { "maxAgeDays": 400, "maxSizeMb": 100 }
}
`

async function signIn(drawbridge) {
  const oauth = await oauthClient(`${ORIGIN}/mcp`, 'Notes app')
  const browser = await launchChromium(HOME)
  const tab = await browser.newPage()
  await tab.goto(await oauth.begin())
  await drawbridge.answer('Authorize')
  await tab.waitForURL((at) => at.origin + at.pathname === oauth.redirectUrl)
  await oauth.finish(tab.url())
  await Promise.all([browser.close(), oauth.close()])
  return { client_id: oauth.saved.client.client_id, refresh_token: oauth.saved.tokens.refresh_token }
}

/** Leaves the app closed with the kill switch on. Gives what the test needs to use the data. */
export async function recordData(drawbridge, cli: string) {
  const notes = join(HOME, 'notes')
  const issues = { url: `http://127.0.0.1:${SERVER_PORT}/mcp`, headers: { Authorization: '${secret:token}' } }
  const stock = { command: './launch', args: ['stock.mjs'] }
  drawbridge.write('.mcp.json', JSON.stringify({ mcpServers: { issues, stock } }))
  drawbridge.write('stock.mjs', readFileSync(join(import.meta.dirname, '../fixtures/child-server.mjs')))
  // With a shebang or a plain `node`, the receipt would pin a program that differs between machines.
  drawbridge.write('launch', 'program=node\nexec "$program" "$@"\n', { mode: 0o755 })
  drawbridge.write('.env', 'hidden value\n')
  drawbridge.write('cart.txt', 'before the change\n')
  drawbridge.write(join(notes, 'plan.txt'), 'before the run\n')
  drawbridge.write(join(HOME, '.cursor/mcp.json'), '{ "mcpServers": {} }\n')
  mkdirSync(join(HOME, 'manuals'))
  drawbridge.writeSettings(SETTINGS)
  await drawbridge.launch()

  const server = async (name) => (await drawbridge.state()).servers.find((one) => one.name === name)
  const secret = 'the-secret-of-the-issues-server'
  await drawbridge.answer('Trust')
  await drawbridge.answer('Trust')
  const { id } = await server('issues')
  await drawbridge.send('server.setSecret', { id, name: 'token', value: secret, mayEnterEnvironment: false })
  for (const name of ['issues', 'stock'])
    await expect
      .poll(async () => (await server(name)).state, { timeout: 25_000 })
      .toEqual({ kind: 'running' })

  const editor = await connectEditor(drawbridge, cli)
  await drawbridge.answer('Pair')
  const path = join(drawbridge.project, 'cart.txt')
  const { change_id } = await editor.ok('fs_write', { path, content: 'after the change\n' })
  await editor.ok('shell_exec', { command: 'cat cart.txt', cwd: drawbridge.project })
  await editor.client.close()

  const { token, clientId } = await drawbridge.send('remote.issueToken', { name: 'Script' })
  await drawbridge.send('client.update', { id: clientId, network: false })
  const oauth = await signIn(drawbridge)

  const runs = watchRuns(drawbridge)
  const runId = await drawbridge.send('run.start', { agent: 'scripted', folder: notes, prompt: 'Plan May' })
  await runs.tell(runId, steps({ sh: 'echo after the run > plan.txt' }))
  await drawbridge.send('run.stop', { id: runId })
  await runs.until(runId, 'stopped')

  const change = { id: 'cursor', action: 'connect' }
  await drawbridge.send('apps.change', {
    ...change,
    hash: (await drawbridge.send('apps.preview', change)).hash,
  })
  await drawbridge.send('guide.show', { on: true })
  await drawbridge.send('remote.setTunnelToken', { token: 'the-token-of-a-named-tunnel-that-is-off' })

  const lists = await storedLists(drawbridge)
  const transcript = await runs.entries(runId)

  // An event that cannot be stored by Quit goes to audit.backlog.
  const database = new DatabaseSync(join(drawbridge.data, 'audit.db'), { timeout: 5000 })
  database.exec('BEGIN IMMEDIATE')
  await drawbridge.send('killSwitch.disable')
  await drawbridge.quit()
  database.close()
  return { secret, change_id, token, oauth, runId, lists, transcript }
}
