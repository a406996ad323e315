// The app in the tray against an Electron app that does nothing. One runs at a time, since PSS
// divides a page among the processes that share it, and neither has a debugger attached.

import { execFile } from 'node:child_process'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { promisify } from 'node:util'
import { expect } from '@playwright/test'
import { CLI, ELECTRON } from '../support/drawbridge.ts'
import { pssOfTree, wakeUpsDuring } from './support/measure.ts'

/** Long enough for the work of the start to end. V8 takes up to two minutes to shrink its heap. */
const SETTLE_MS = 15_000
const WATCH_MS = 5000
const LOOK_MS = 2000
const ONE_WINDOW = `const { app, BrowserWindow } = require('electron')
app.on('window-all-closed', () => {})
app.whenReady().then(async () => {
  const window = new BrowserWindow({ width: 1200, height: 800 })
  await window.loadURL('about:blank')
  setTimeout(() => window.close(), ${LOOK_MS})
})`

async function idle({ pid, end }) {
  await setTimeout(SETTLE_MS)
  const wakeUps = await wakeUpsDuring(pid, () => setTimeout(WATCH_MS))
  const figures = { pss: pssOfTree(pid), wakeUps: wakeUps / (WATCH_MS / 1000) }
  await end()
  return figures
}

async function openAndClose({ env }, pid) {
  const run = (program, ...args) => promisify(execFile)(program, args, { env })
  await run(CLI)
  const search = ['search', '--all', '--onlyvisible', '--pid', String(pid), '--name', 'Drawbridge']
  // A search also fails if any window goes away while it runs, so it is tried again.
  const untilDone = (...args) => expect(() => run('xdotool', ...args)).toPass({ timeout: 30_000 })
  await untilDone(...search)
  await setTimeout(LOOK_MS)
  await untilDone(...search, 'windowactivate', '--sync')
  await run('xdotool', 'key', 'alt+F4')
  await expect.poll(() => run('xdotool', ...search).catch(() => 'closed')).toBe('closed')
}

export default async function (stage) {
  // A window is closed through its manager.
  stage.process('openbox', [], stage.machine().env)
  const flags = process.getuid() === 0 ? ['--no-sandbox'] : []

  async function compare(state, floorName, floorScript, meanwhile) {
    const machine = stage.machine()
    await machine.start({ strictApprovals: false })
    // Otherwise the self-test of a new installation would run while the wake-ups are counted.
    await machine.cli('doctor', '--self-test')
    const app = await stage.toTray(machine)
    // A client stays connected, and its sandbox stays warm.
    const client = await stage.connect(machine)
    await client.call('fs_write', { path: 'notes.txt', content: `${state}\n` })
    await client.call('shell_exec', { command: 'cat notes.txt' })
    await meanwhile?.(machine, app.pid)
    const ours = await idle(app)

    const empty = dirname(machine.write(join(machine.home, 'empty/index.js'), floorScript))
    const floor = await idle(stage.process(ELECTRON, [...flags, empty], machine.env))
    const { report } = stage
    report.add({
      work: `${state}, PSS`,
      ours: ours.pss,
      unit: 'MB',
      against: [floorName, floor.pss],
      atMost: 1.5,
    })
    report.add({
      work: `${state}, wake-ups of all threads`,
      ours: ours.wakeUps,
      unit: 'a second',
      peers: { [floorName]: floor.wakeUps },
    })
  }
  await compare('Idle in the tray', 'an empty app with no window', "require('electron')")
  await compare(
    'Idle after the window was closed',
    'an empty app that did the same',
    ONE_WINDOW,
    openAndClose,
  )
}
