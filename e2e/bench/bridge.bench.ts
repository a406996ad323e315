// What the way through relay, child and main costs, against Node's own start and the reference filesystem server.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { startDesktop } from '../support/desktop.ts'
import { CLI, Drawbridge, ROOT } from '../support/drawbridge.ts'

const REFERENCE = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js')
const desktop = await startDesktop()
const drawbridge = new Drawbridge(desktop.env)
const env = { HOME: drawbridge.home }

/** A client of plain lines, so that an SDK's own work is in neither figure. */
async function connect(command, args) {
  const child = spawn(command, args, { env, stdio: ['pipe', 'pipe', 'ignore'] })
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const write = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  let id = 0
  async function ask(method, params = {}) {
    write({ id: ++id, method, params })
    let answer
    do answer = JSON.parse((await lines.next()).value)
    while (answer.id !== id)
    if (answer.error || answer.result.isError) throw new Error(JSON.stringify(answer))
  }
  const clientInfo = { name: 'Test client', version: '1' }
  await ask('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo })
  write({ method: 'notifications/initialized' })
  await ask('tools/list')
  return { ask, close: () => child.stdin.end() }
}

/** Runs the works in turn, and prints each one's median against the first's. */
async function compare(rounds, works) {
  const times = Object.keys(works).map(() => [])
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of Object.values(works).entries()) {
      const start = performance.now()
      await work()
      times[index].push(performance.now() - start)
    }
  }
  const medians = times.map((all) => all.sort((a, b) => a - b)[rounds >> 1])
  for (const [index, name] of Object.keys(works).entries()) {
    console.log(
      `${name.padEnd(44)}${medians[index].toFixed(3).padStart(9)} ms  ${(medians[index] / medians[0]).toFixed(2)} ×`,
    )
  }
}

try {
  await drawbridge.start({ strictApprovals: false })
  await compare(40, {
    "Node's own start": () => once(spawn(process.execPath, ['-e', ''], { env }), 'exit'),
    'drawbridge connect, to the first tool list': async () => (await connect(CLI, ['connect'])).close(),
  })

  const path = drawbridge.write('4k.txt', `${'x'.repeat(63)}\n`.repeat(64))
  const reference = await connect(process.execPath, [REFERENCE, drawbridge.project])
  const ours = await connect(CLI, ['connect'])
  await compare(3000, {
    'Read of 4 KB, reference server': () =>
      reference.ask('tools/call', { name: 'read_text_file', arguments: { path } }),
    'Read of 4 KB, fs_read': () => ours.ask('tools/call', { name: 'fs_read', arguments: { path } }),
    'bridge_status: relay, child, gate and log': () => ours.ask('tools/call', { name: 'bridge_status' }),
    'ping: relay and child': () => ours.ask('ping'),
  })
  reference.close()
  ours.close()
} finally {
  await drawbridge.dispose()
  await desktop.stop()
}
