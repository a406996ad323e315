import { app, dialog, powerMonitor, powerSaveBlocker, shell, utilityProcess } from 'electron'
import type { Host } from '../../core/host/host.ts'
import { Signal } from '../../lib/signal.ts'

export const forkUtility: Host['forkUtility'] = (bundle, serviceName) =>
  utilityProcess.fork(bundle, [], { serviceName, env: {}, cwd: '/' })

export function createHost(hasDisplay: boolean): Host {
  const resumed = new Signal()
  powerMonitor.on('resume', () => resumed.emit())
  return {
    version: app.getVersion(),
    resumed,
    forkUtility,
    keepAwake() {
      const id = powerSaveBlocker.start('prevent-app-suspension')
      return () => void powerSaveBlocker.stop(id)
    },
    desk() {
      if (!hasDisplay) return null
      const isLocked = powerMonitor.getSystemIdleState(1) === 'locked'
      return { idleMs: powerMonitor.getSystemIdleTime() * 1000, isLocked }
    },
    async chooseSavePath(defaultPath) {
      return (hasDisplay && (await dialog.showSaveDialog({ defaultPath })).filePath) || null
    },
    async open(target) {
      if (/^https?:\/\//.test(target)) await shell.openExternal(target)
      else shell.showItemInFolder(target)
    },
  }
}
