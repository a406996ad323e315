// Starting at login, hidden in the tray.
import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { app } from 'electron'
import type { Paths } from '../../core/host/paths.ts'
import { Failure } from '../../model/failure.ts'
import { writeDesktopEntry } from './desktop-entry.ts'

export interface LoginItem {
  isOn(): boolean
  set(on: boolean): void
  wasUsed(): boolean
}

export function loginItem(paths: Paths): LoginItem {
  if (process.platform === 'darwin') {
    return {
      isOn: () => app.getLoginItemSettings().openAtLogin,
      set(openAtLogin) {
        // macOS reports no error here, for example to an unsigned build, so the result is read back.
        app.setLoginItemSettings({ openAtLogin })
        const now = app.getLoginItemSettings()
        if (now.openAtLogin !== openAtLogin)
          throw new Failure(
            'unavailable',
            `macOS did not change the login item (${now.status}). Change it in System Settings, under General, Login Items.`,
          )
      },
      wasUsed: () => app.getLoginItemSettings().wasOpenedAtLogin,
    }
  }
  const file = join(paths.home, '.config/autostart/drawbridge.desktop')
  return {
    isOn: () => existsSync(file),
    set: (on) => (on ? writeDesktopEntry(file, paths.cli, '--hidden') : rmSync(file, { force: true })),
    wasUsed: () => process.argv.includes('--hidden'),
  }
}
