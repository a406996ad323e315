// The app in the tray against an Electron app that does nothing. One runs at a time, since PSS
// divides a page among the processes that share it, and neither has a debugger attached.
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { ELECTRON } from '../support/drawbridge.ts'
import { pssOfTree, wakeUpsOfTree } from './support/measure.ts'

/** Long enough for V8 to give back what the start has used. */
const SETTLE_MS = 15_000
const WATCH_MS = 5000
const FLOOR = 'an empty app with no window'

async function idle({ pid, end }) {
  await setTimeout(SETTLE_MS)
  const before = wakeUpsOfTree(pid)
  await setTimeout(WATCH_MS)
  const figures = { pss: pssOfTree(pid), wakeUps: (wakeUpsOfTree(pid) - before) / (WATCH_MS / 1000) }
  await end()
  return figures
}

export default async function (stage) {
  const machine = stage.machine()
  await machine.start({ strictApprovals: false })
  const app = await stage.toTray(machine)
  // A client stays connected, and its sandbox stays warm.
  const client = await stage.connect(machine)
  await client.call('fs_write', { path: 'notes.txt', content: 'hi\n' })
  await client.call('shell_exec', { command: 'cat notes.txt' })
  const ours = await idle(app)

  const empty = dirname(machine.write(join(machine.home, 'empty/index.js'), "require('electron')"))
  const flags = process.getuid() === 0 ? ['--no-sandbox'] : []
  const floor = await idle(stage.process(ELECTRON, [...flags, empty], machine.env))

  stage.report.add({
    work: 'Idle in the tray, PSS',
    ours: ours.pss,
    unit: 'MB',
    against: [FLOOR, floor.pss],
    atMost: 1.5,
  })
  stage.report.add({
    work: 'Idle in the tray, wake-ups of all threads',
    ours: ours.wakeUps,
    unit: 'a second',
    peers: { [FLOOR]: floor.wakeUps },
  })
}
