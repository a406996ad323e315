// A 4 KB read and write through the real relay, interleaved with the reference filesystem server.
// After `npm run build`: node e2e/bench/files.bench.ts
import assert from 'node:assert/strict'
import { cpus } from 'node:os'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { startDesktop } from '../support/desktop.ts'
import { Drawbridge, ROOT } from '../support/drawbridge.ts'

const WARM_UP = 300
const ROUNDS = 1000
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]
const fourKilobytes = (round) => `${String(round).padEnd(63, '.')}\n`.repeat(64)

const desktop = await startDesktop()
const drawbridge = new Drawbridge(desktop.env)
const reference = new Client({ name: 'Benchmark', version: '1.0.0' })
try {
  const { client } = await drawbridge.start({ strictApprovals: false })
  // Closed, as it is while an agent works.
  await drawbridge.page.close()
  const server = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js')
  await reference.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [server, drawbridge.project],
      env: { HOME: drawbridge.home },
      stderr: 'ignore',
    }),
  )
  const [ours, theirs] = ['ours', 'theirs'].map((name) =>
    drawbridge.write(`src/${name}.txt`, fourKilobytes(-1)),
  )

  async function compare(label, ...sides) {
    const times = sides.map(() => [])
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      for (const [index, side] of sides.entries()) {
        const start = performance.now()
        const { isError } = await side(round)
        if (round >= WARM_UP) times[index].push(performance.now() - start)
        assert.ok(!isError)
      }
    }
    const [own, other] = times.map(median)
    console.log(
      `${label}: ${(own / other).toFixed(2)} × the reference server (${own.toFixed(2)} ms against ${other.toFixed(2)} ms)`,
    )
  }

  const read = () => reference.callTool({ name: 'read_text_file', arguments: { path: theirs } })
  console.log(`${cpus().length} × ${cpus()[0].model}`)
  await compare('read of 4 KB', () => client.callTool({ name: 'fs_read', arguments: { path: ours } }), read)
  await compare(
    'write of 4 KB',
    (round) =>
      client.callTool({ name: 'fs_write', arguments: { path: ours, content: fourKilobytes(round) } }),
    (round) =>
      reference.callTool({ name: 'write_file', arguments: { path: theirs, content: fourKilobytes(round) } }),
  )
  await compare(
    'a call that touches no file, against its read',
    () => client.callTool({ name: 'bridge_status' }),
    read,
  )
} finally {
  await reference.close()
  await drawbridge.dispose()
  await desktop.stop()
}
