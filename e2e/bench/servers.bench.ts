// What hosting a server costs: a call against the same call made directly, other calls during a flood, and memory.
// Linux only, after `npm run build`: node e2e/bench/servers.bench.ts
import { readFileSync } from 'node:fs'
import { cpus, loadavg } from 'node:os'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { expect } from '@playwright/test'
import { startDesktop } from '../support/desktop.ts'
import { Drawbridge, ROOT } from '../support/drawbridge.ts'

const CALLS = 1000
const NAMES = ['quiet', 'noisy', 'third', 'fourth']

async function timings(call) {
  const times = []
  for (let round = -200; round < CALLS; round++) {
    const start = performance.now()
    await call()
    if (round >= 0) times.push(performance.now() - start)
  }
  times.sort((a, b) => a - b)
  return { median: times[CALLS / 2], p99: times[CALLS * 0.99] }
}

function compare(label, now, base) {
  const show = (key) =>
    `${key} ${now[key].toFixed(2)} ms / ${base[key].toFixed(2)} ms = ${(now[key] / base[key]).toFixed(1)}`
  console.log(`${label}: ${show('median')}, ${show('p99')}`)
}

const desktop = await startDesktop()
const drawbridge = new Drawbridge(desktop.env)
const direct = new Client({ name: 'bench', version: '1.0.0' })
try {
  console.log(`${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`)
  const script = drawbridge.write('server.mjs', readFileSync(join(ROOT, 'e2e/fixtures/child-server.mjs')))
  const launch = { command: process.execPath, args: [script], cwd: drawbridge.project }
  const mcp = await drawbridge.start({ strictApprovals: false })
  const megabytes = () =>
    Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${drawbridge.pid}/status`, 'utf8'))[1]) / 1024

  const before = megabytes()
  drawbridge.writeSettings({
    ...drawbridge.readSettings(),
    mcpServers: Object.fromEntries(NAMES.map((name) => [name, launch])),
  })
  await expect
    .poll(async () => (await drawbridge.state()).servers.map(({ state }) => state.kind), { timeout: 60_000 })
    .toEqual(NAMES.map(() => 'running'))
  console.log(
    `Main's memory for each server: ${((megabytes() - before) / NAMES.length).toFixed(0)} MB, on ${before.toFixed(0)} MB`,
  )

  await direct.connect(new StdioClientTransport(launch))
  const hosted = () => timings(() => mcp.ok('quiet__echo', { text: 'a' }))
  const calm = await hosted()
  compare(
    'Hosted / direct',
    calm,
    await timings(() => direct.callTool({ name: 'echo', arguments: { text: 'a' } })),
  )
  await mcp.ok('noisy__flood')
  compare('While another server floods / calm', await hosted(), calm)
} finally {
  await direct.close()
  await drawbridge.dispose()
  await desktop.stop()
}
