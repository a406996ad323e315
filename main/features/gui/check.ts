import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { dataFolders, isWayland } from '../../core/host/desktop-session.ts'
import type { Check } from '../../model/health.ts'

export const ACCESSIBILITY_OFF = {
  state: 'info',
  detail:
    "The desktop's accessibility service (AT-SPI) is not running, so clients cannot read or use the elements of a window.",
  mend: 'Install at-spi2-core, then log out and in again.',
} as const

export const TURN_ON_FOR_APPS =
  'Qt, Electron and browser windows need accessibility to be on. Run "gsettings set org.gnome.desktop.interface toolkit-accessibility true", and start the app again.'

export function hasDesktop(platform: NodeJS.Platform, env: NodeJS.ProcessEnv): boolean {
  return platform === 'darwin' || isWayland(env) || Boolean(env.DISPLAY)
}

/** What the GUI tools can do on this desktop. It connects to nothing. */
export function checkGui(platform: NodeJS.Platform, env: NodeJS.ProcessEnv): Check {
  const check = { id: 'gui', title: 'Desktop apps' }
  if (platform === 'darwin') {
    const detail =
      'Untested on macOS. At first use, macOS asks you to give Drawbridge Accessibility (for snapshots and input) and Screen Recording (for screenshots).'
    return { ...check, state: 'ok', detail }
  }
  if (!hasDesktop(platform, env))
    return { ...check, state: 'info', detail: 'There is no display, so clients cannot use desktop apps.' }
  const isInstalled = dataFolders(env).some((folder) =>
    existsSync(join(folder, 'dbus-1/services/org.a11y.Bus.service')),
  )
  if (!isInstalled && !env.AT_SPI_BUS_ADDRESS) return { ...check, ...ACCESSIBILITY_OFF }
  if (!isWayland(env))
    return { ...check, state: 'ok', detail: 'X11: clients can use an app when you allow it.' }
  return {
    ...check,
    state: 'info',
    detail:
      "On Wayland, clients read and use an app's buttons, fields and menus through accessibility. They cannot send keys, clicks or drags, and get screenshots of XWayland apps only, because Drawbridge could not check which app those would reach.",
    mend: 'For an app that needs keys or clicks, choose an X11 (Xorg) session when you log in.',
  }
}
