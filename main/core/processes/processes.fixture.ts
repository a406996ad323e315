// Real keepers and sandboxes in plain Node, on a scratch home. Needs dist/native: run the build first.

import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { SteadyClock } from '../../lib/clock/steady-clock.ts'
import { Signal } from '../../lib/signal.ts'
import { Watches } from '../../lib/watch.ts'
import { settingsSchema } from '../../model/settings.ts'
import { Health } from '../health/health.ts'
import { Notices } from '../health/notices.ts'
import { findPaths, makePrivateFolder, type Paths } from '../host/paths.ts'
import { forkUtility } from '../host/utility.fixture.ts'
import { type ProcessesOptions, startProcesses } from '../sandboxes/start.ts'
import { View } from '../window/view.ts'
import type { SpawnOrder } from './processes.ts'
import { Writers } from './writers.ts'

/** With `paths`, it uses that home and leaves it in place. Call `close` when done. */
export function realProcesses(options: { paths?: Paths } & Partial<ProcessesOptions> = {}) {
  const paths =
    options.paths ??
    findPaths(mkdtempSync(join(tmpdir(), 'drawbridge-')), join(import.meta.dirname, '../../..'))
  makePrivateFolder(paths.data)
  const settings = {
    current: settingsSchema.parse({}),
    folders: [],
    get guardedFolders() {
      return settings.folders
    },
    folderEntries: new Map(),
    changed: new Signal(),
    exposures: 0,
    markExposed: () => void settings.exposures++,
  }
  const events = []
  const chosenLimits = new Map()
  const audit = { record: (entry) => events.push(entry), note: (entry) => void events.push(entry) }
  const health = new Health()
  const core = {
    paths,
    settings,
    audit,
    health,
    clock: new SteadyClock(paths),
    watches: new Watches(health),
    writers: new Writers(),
    notices: new Notices(),
    view: new View(),
  }
  const env = { SHELL: '/bin/sh', PATH: dirname(process.execPath), ...options.env }
  const { processes, places, limiter, heldChanges, network, authorities, writePeriods, tried } =
    startProcesses(
      {
        ...core,
        onQuit: () => {},
        limitsOf: (owner) => ({ ...limiter.defaults, ...chosenLimits.get(owner) }),
      },
      { forkUtility, ...options, env },
    )

  /** Starts a shell command. `output()` is what it has printed so far, on both descriptors. */
  async function start(command: string, order: Partial<SpawnOrder> = {}) {
    let output = ''
    const child = await processes.spawn({
      owner: 'client',
      confinement: null,
      argv: ['/bin/sh', '-c', command],
      cwd: order.confinement?.folders[0]?.path ?? paths.home,
      stdio: ['ignore', 'pipe', 'pipe'],
      label: command,
      onOutput: (_, bytes) => {
        output += Buffer.from(bytes)
      },
      ...order,
    })
    return { ...child, output: () => output }
  }

  return {
    ...core,
    events,
    processes,
    places,
    network,
    limiter,
    authorities,
    writePeriods,
    heldChanges,
    chosenLimits,
    tried,
    start,
    /** Runs a shell command to its exit. */
    async run(command: string, order: Partial<SpawnOrder> = {}) {
      const child = await start(command, order)
      return { ...(await child.exited), output: child.output() }
    },
    /** Makes a folder in the scratch home, and describes it as allowed. */
    folder(name: string, access: 'read' | 'write' = 'write', hide: string[] = []) {
      const path = join(paths.home, name)
      mkdirSync(path, { recursive: true })
      return { path, access, hide }
    },
    async close() {
      await processes.close()
      network.close()
      if (!options.paths) rmSync(paths.home, { recursive: true, force: true })
    },
  }
}
