// Starting at login, hidden in the tray.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { app } from 'electron'
import type { Paths } from '../paths.ts'

export interface LoginItem {
  isOn(): boolean
  set(on: boolean): void
  wasUsed(): boolean
}

export function loginItem(paths: Paths): LoginItem {
  if (process.platform === 'darwin') {
    return {
      isOn: () => app.getLoginItemSettings().openAtLogin,
      set: (openAtLogin) => app.setLoginItemSettings({ openAtLogin }),
      wasUsed: () => app.getLoginItemSettings().wasOpenedAtLogin,
    }
  }
  const file = join(paths.home, '.config/autostart/drawbridge.desktop')
  // A desktop entry's command is unescaped twice: as a value, then as a quoted argument.
  const command = paths.cli
    .replace(/["`$\\]/g, '\\$&')
    .replaceAll('\\', '\\\\')
    .replaceAll('%', '%%')
  return {
    isOn: () => existsSync(file),
    set(on) {
      if (!on) return rmSync(file, { force: true })
      mkdirSync(dirname(file), { recursive: true })
      writeFileSync(file, `[Desktop Entry]\nType=Application\nName=Drawbridge\nExec="${command}" --hidden\n`)
    },
    wasUsed: () => process.argv.includes('--hidden'),
  }
}
