// What a flood of output costs: time against the bare command, main's memory, and another client's calls.
// Linux only, after `npm run build`: node e2e/bench/output.bench.ts
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { startDesktop } from '../support/desktop.ts'
import { Drawbridge } from '../support/drawbridge.ts'

const ROUNDS = 5
const flood = (megabytes) =>
  `yes 'a line of a build log, about as long as they tend to be' | head -c ${megabytes}000000; echo LAST`
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)]

async function timed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

const desktop = await startDesktop()
const drawbridge = new Drawbridge(desktop.env)
try {
  const mcp = await drawbridge.start({ strictApprovals: false })
  const other = await drawbridge.pair('Other client')
  const megabytesOf = (field) =>
    Number(
      new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${drawbridge.pid}/status`, 'utf8'))[1],
    ) / 1024

  async function bridged(megabytes) {
    const { stdout } = await mcp.ok('shell_exec', { command: flood(megabytes) })
    assert.ok(stdout.endsWith('LAST\n'))
  }

  async function growthDuring(work) {
    // This resets the peak to the present size.
    writeFileSync(`/proc/${drawbridge.pid}/clear_refs`, '5')
    const before = megabytesOf('VmRSS')
    await work()
    return `${(megabytesOf('VmHWM') - before).toFixed(1)} MB`
  }

  async function smallCallsDuring(work) {
    const times = []
    let busy = true
    const finished = work().finally(() => (busy = false))
    while (busy) times.push(await timed(() => other.ok('bridge_status')))
    await finished
    return `median ${quantile(times, 0.5).toFixed(1)} ms, p99 ${quantile(times, 0.99).toFixed(1)} ms of ${times.length}`
  }

  await bridged(1)
  console.log(`${cpus().length} × ${cpus()[0].model}`)
  console.log(`main grows, 200 MB: ${await growthDuring(() => bridged(200))}`)
  console.log(`main grows, 1 GB: ${await growthDuring(() => bridged(1000))}`)

  const ratios = []
  const file = join(drawbridge.project, 'flood')
  for (let round = 0; round < ROUNDS; round++) {
    const bare = await timed(() => promisify(execFile)('/bin/bash', ['-c', `{ ${flood(200)}; } >'${file}'`]))
    rmSync(file)
    ratios.push((await timed(() => bridged(200))) / bare)
  }
  console.log(`200 MB against the command writing to a file: ${quantile(ratios, 0.5).toFixed(2)} ×`)

  const idle = () => mcp.ok('shell_exec', { command: 'sleep 2' })
  console.log(`another client's calls, no flood: ${await smallCallsDuring(idle)}`)
  console.log(`another client's calls, 1 GB: ${await smallCallsDuring(() => bridged(1000))}`)

  const onTerminal = async () => {
    const { pty_id } = await mcp.ok('pty_start', { command: flood(20) })
    assert.ok((await mcp.ok('pty_read', { pty_id, wait_for: 'LAST', timeout_ms: 45_000 })).matched)
  }
  console.log(`another client's calls, 20 MB on a terminal: ${await smallCallsDuring(onTerminal)}`)
  console.log(`main grows, 20 MB on a terminal: ${await growthDuring(onTerminal)}`)
} finally {
  await drawbridge.dispose()
  await desktop.stop()
}
