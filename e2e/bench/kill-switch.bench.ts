// How soon after Disable calls are refused and the last process is gone.
import { setTimeout } from 'node:timers/promises'
import { ESCAPEES, escapees } from '../../main/core/processes/escapees.fixture.ts'

const ROUNDS = 7
const CROWDS = 6

async function until(isSo, since = performance.now()) {
  while (!(await isSo())) await setTimeout(1)
  return performance.now() - since
}

export default async function (stage) {
  const drawbridge = stage.machine()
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

  const add = (work, all, atMost) => stage.report.add({ work, ours: Math.max(...all), atMost })
  const gone = `${CROWDS * ESCAPEES} escaping processes gone`
  add(`Calls refused after Disable, worst of ${ROUNDS}`, times.refused, 50)
  add(`${gone} after Disable, worst of ${ROUNDS}`, times.gone, 500)
  add(`The same after \`drawbridge disable\` with main frozen`, times.frozen, 500)
  add('The same after SIGKILL of main, once', [killed], 500)
}
