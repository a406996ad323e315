// For `drawbridge doctor`: builds a real sandbox with keepers of its own, so it needs no running app.

import { doNothing } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import { Watches } from '../../lib/watch.ts'
import type { Check } from '../../model/health.ts'
import { settingsSchema } from '../../model/settings.ts'
import { CONFINEMENT_CHECK } from '../confinement/sandboxes.ts'
import { Health } from '../health/health.ts'
import { Notices } from '../health/notices.ts'
import type { Paths } from '../host/paths.ts'
import { LIMITS_CHECK } from '../limits/mechanism.ts'
import { Writers } from '../processes/writers.ts'
import { View } from '../window/view.ts'
import { type ProcessesOptions, type Started, startProcesses } from './start.ts'

/** Keepers with the default settings, which report to nothing but the health that is returned. */
export function startStandaloneProcesses(
  paths: Paths,
  options: Partial<ProcessesOptions> = {},
): Started & { health: Health } {
  const health = new Health()
  const started: Started = startProcesses(
    {
      paths,
      health,
      notices: new Notices(),
      view: new View(),
      writers: new Writers(),
      watches: new Watches(health),
      audit: { note: doNothing },
      settings: {
        current: settingsSchema.parse({}),
        folders: [],
        guardedFolders: [],
        folderEntries: new Map(),
        changed: new Signal(),
        markExposed: doNothing,
      },
      // With no time that it can trust, it removes no store.
      clock: { earliest: () => 0, latest: Date.now },
      limitsOf: () => started.limiter.defaults,
      onQuit: doNothing,
    },
    options,
  )
  return { ...started, health }
}

export async function checkConfinement(paths: Paths, options?: Partial<ProcessesOptions>): Promise<Check> {
  return (await checkSandbox(paths, options))[0]
}

/** The confinement's check, and that of the limits if a sandbox could be built. */
export async function checkSandbox(
  paths: Paths,
  options?: Partial<ProcessesOptions>,
): Promise<[Check, ...Check[]]> {
  const { processes, tried, health } = startStandaloneProcesses(paths, options)
  await tried
  await processes.close()
  const interrupted: Check = { ...CONFINEMENT_CHECK, state: 'warning', detail: 'The check was interrupted.' }
  const checks = health.list()
  return [
    checks.find(({ id }) => id === CONFINEMENT_CHECK.id) ?? interrupted,
    ...checks.filter(({ id }) => id === LIMITS_CHECK.id),
  ]
}
