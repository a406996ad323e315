// How soon after Disable calls are refused and the last process is gone, against the targets.
// After `npm run build`: node e2e/bench/kill-switch.bench.ts
import { cpus } from 'node:os'
import { setTimeout } from 'node:timers/promises'
import { ESCAPEES, escapees } from '../../main/processes/escapees.fixture.ts'
import { startDesktop } from '../support/desktop.ts'
import { Drawbridge } from '../support/drawbridge.ts'

const ROUNDS = 7
const CROWDS = 6
const TARGET_MS = { refused: 50, gone: 500 }

const desktop = await startDesktop()
const drawbridge = new Drawbridge(desktop.env)

async function until(isSo, since = performance.now()) {
  while (!(await isSo())) await setTimeout(1)
  return performance.now() - since
}

function print(label, times, target) {
  const sorted = times.toSorted((a, b) => a - b)
  const [median, worst] = [sorted[times.length >> 1], sorted.at(-1)]
  console.log(
    `${label}: ${(worst / target).toFixed(2)} × the ${target} ms target at worst (median ${median.toFixed(0)} ms, worst ${worst.toFixed(0)} ms)`,
  )
}

try {
  const crowds = Array.from({ length: CROWDS }, (_, index) => `sh crowd-${index}`)
  const mcp = await drawbridge.start({ strictApprovals: false, allowlist: { unconfinedCommands: crowds } })
  const isRefused = async () => (await mcp.call('job_list')).text.startsWith('disabled:')

  /** Half of them confined. Gives the test for their end. */
  async function unleash() {
    const started = []
    for (const [index, command] of crowds.entries()) {
      started.push(escapees(drawbridge.project))
      drawbridge.write(`crowd-${index}`, started[index].command)
      await mcp.ok('job_start', { command, unconfined: index % 2 === 1 })
    }
    await until(() => started.every(({ state }) => state() === 'running'))
    return () => started.every(({ state }) => state() === 'gone')
  }

  const times = { refused: [], gone: [], frozen: [] }
  for (let round = 0; round < ROUNDS; round++) {
    let isGone = await unleash()
    let start = performance.now()
    const disabling = drawbridge.send('killSwitch.disable')
    const [refused, gone] = await Promise.all([until(isRefused, start), until(isGone, start), disabling])
    times.refused.push(refused)
    times.gone.push(gone)
    await drawbridge.send('killSwitch.enable')

    isGone = await unleash()
    process.kill(drawbridge.pid, 'SIGSTOP')
    start = performance.now()
    times.frozen.push((await Promise.all([until(isGone, start), drawbridge.cli('disable')]))[0])
    process.kill(drawbridge.pid, 'SIGCONT')
    await until(isRefused)
    await drawbridge.send('killSwitch.enable')
  }
  const isGone = await unleash()
  const start = performance.now()
  const [killed] = await Promise.all([until(isGone, start), drawbridge.quit('SIGKILL')])

  console.log(`${cpus().length} × ${cpus()[0].model}, ${CROWDS * ESCAPEES} escapees`)
  print('calls refused after Disable', times.refused, TARGET_MS.refused)
  print('no survivor after Disable', times.gone, TARGET_MS.gone)
  print('no survivor after `drawbridge disable`, main frozen', times.frozen, TARGET_MS.gone)
  print('no survivor after SIGKILL of main', [killed], TARGET_MS.gone)
} finally {
  await drawbridge.dispose()
  await desktop.stop()
}
