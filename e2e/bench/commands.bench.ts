// A confined `echo hi`: alone, 64 at once, and for a user whose shell profile takes 200 ms.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { interleave, timed } from './support/measure.ts'
import { desktopCommander } from './support/peers.ts'

const command = 'echo hi'
const CROWD = 64

// In a Node of its own: a fork costs more the larger its parent is, and this process is large.
const FLOOR = `process.on('message', async (atOnce) => {
  const run = () => new Promise((done) => child_process.execFile('/bin/sh', ['-c', '${command}'], done))
  const start = performance.now()
  await Promise.all(Array.from({ length: atOnce }, run))
  process.send(performance.now() - start)
})`

export default async function (stage) {
  const floor = spawn(process.execPath, ['-e', FLOOR], { env: {}, stdio: ['ignore', 1, 2, 'ipc'] })
  stage.atEnd(() => floor.kill())

  async function sidesOn(machine) {
    const { ours } = await stage.working(machine)
    const commander = await stage.server(desktopCommander(machine))
    const exec = async () =>
      assert.equal((await ours.call('shell_exec', { command })).structuredContent.stdout, 'hi\n')
    const startProcess = () => commander.call('start_process', { command, timeout_ms: 30_000 })
    return (atOnce) => {
      const together = (run) => () => timed(() => Promise.all(Array.from({ length: atOnce }, run)))
      return {
        plain: async () => floor.send(atOnce) && (await once(floor, 'message'))[0],
        ours: together(exec),
        commander: together(startProcess),
      }
    }
  }
  const add = (work, { plain, ours, commander }, rest) =>
    stage.report.add({
      work,
      ours,
      against: ['`sh -c` from Node', plain],
      peers: { 'Desktop Commander': commander },
      ...rest,
    })

  const sides = await sidesOn(stage.machine())
  add(
    '`shell_exec` of `echo hi`',
    await interleave(sides(1), { rounds: 600, streak: 10, slow: 'commander' }),
    { atMost: 2 },
  )
  const crowded = await interleave(sides(CROWD), { rounds: 9 })
  const rates = Object.entries(crowded).map(([side, ms]) => [side, (1000 * CROWD) / ms])
  add(`${CROWD} such calls at once`, Object.fromEntries(rates), { unit: 'a second', atLeast: 0.8 })

  const slow = stage.machine()
  slow.env.SHELL = '/bin/bash'
  slow.write(join(slow.home, '.profile'), 'sleep 0.2\n')
  const figures = await interleave((await sidesOn(slow))(1), { rounds: 600, streak: 20, slow: 'commander' })
  add('`echo hi` with a 200 ms shell profile', figures, { atMost: 2 })
}
