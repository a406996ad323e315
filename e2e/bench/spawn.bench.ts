// A confined `echo hi`, from the keepers alone and through the whole app, interleaved with a plain spawn from Node.
// After `npm run build`: node e2e/bench/spawn.bench.ts
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpus } from 'node:os'
import { sandboxWorld } from '../../main/confinement/world.fixture.ts'
import { startDesktop } from '../support/desktop.ts'
import { Drawbridge } from '../support/drawbridge.ts'

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

// In a Node of its own: a fork costs more the larger its parent is, and this process is large.
const FLOOR = `process.on('message', async (atOnce) => {
  const run = () => new Promise((done) => child_process.execFile('/bin/sh', ['-c', 'echo hi'], done))
  const start = performance.now()
  await Promise.all(Array.from({ length: atOnce }, run))
  process.send(performance.now() - start)
})`
const floor = spawn(process.execPath, ['-e', FLOOR], {
  env: {},
  stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
})
const world = sandboxWorld()
const desktop = await startDesktop()
const drawbridge = new Drawbridge(desktop.env)
try {
  for (const cwd of [world.shop.path, drawbridge.project])
    execFileSync('git', ['init', '-q'], { cwd, env: { PATH: process.env.PATH } })
  const mcp = await drawbridge.start({ strictApprovals: false })
  await drawbridge.page.close()
  const timed = (run) => async (atOnce) => {
    const start = performance.now()
    const outputs = await Promise.all(Array.from({ length: atOnce }, run))
    assert.ok(outputs.every((output) => output === 'hi\n'))
    return performance.now() - start
  }
  const sides = {
    plain: async (atOnce) => floor.send(atOnce) && (await once(floor, 'message'))[0],
    'the keepers alone': timed(async () => (await world.inside('echo hi')).output),
    shell_exec: timed(async () => (await mcp.ok('shell_exec', { command: 'echo hi' })).stdout),
  }

  console.log(`${cpus().length} × ${cpus()[0].model}`)
  for (const [atOnce, rounds] of [
    [1, 600],
    [64, 12],
  ]) {
    const times = Object.keys(sides).map(() => [])
    for (let round = 0; round < rounds; round++) {
      for (const [index, side] of Object.values(sides).entries()) {
        const ms = await side(atOnce)
        if (round >= rounds / 4) times[index].push(ms)
      }
    }
    const [plain, ...others] = times.map(median)
    for (const [index, ms] of others.entries()) {
      const figures = `${(ms / plain).toFixed(2)} × the time of a plain spawn (${ms.toFixed(2)} ms against ${plain.toFixed(2)} ms)`
      console.log(`${Object.keys(sides)[index + 1]}, ${atOnce} at once: ${figures}`)
    }
  }
} finally {
  floor.kill()
  await drawbridge.dispose()
  await desktop.stop()
  await world.close()
}
