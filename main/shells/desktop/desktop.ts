// Everything that needs a display: the window, the tray, notifications and the kill switch's shortcut.
import { existsSync } from 'node:fs'
import { app, clipboard, dialog, globalShortcut, Menu, shell } from 'electron'
import { isWayland } from '../../core/host/desktop-session.ts'
import type { Needs } from '../../core/needs.ts'
import { startGui } from '../../features/gui/start.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import { SETTINGS_VERSION } from '../../model/settings.ts'
import { ensureDesktopEntry } from './desktop-entry.ts'
import { createGuiScreen } from './gui-screen.ts'
import { loginItem } from './login-item.ts'
import { MainWindow } from './main-window.ts'
import { startNotifications } from './notifications.ts'
import { startTray } from './tray.ts'

type Parts = Needs<
  | 'audit'
  | 'paths'
  | 'view'
  | 'health'
  | 'notices'
  | 'settings'
  | 'killSwitch'
  | 'requests'
  | 'grants'
  | 'clients'
  | 'policies'
  | 'processes'
  | 'tools'
  | 'onQuit'
  | 'userCommands'
>

const SHORTCUT = process.platform === 'darwin' ? 'Cmd+Alt+Shift+D' : 'Ctrl+Alt+Shift+D'

export function startDesktop(core: Parts): void {
  const { view, paths, settings, userCommands } = core
  // On macOS, copy and paste need a menu. No menu offers the developer tools.
  Menu.setApplicationMenu(
    process.platform === 'darwin'
      ? Menu.buildFromTemplate([{ role: 'appMenu' }, { role: 'editMenu' }, { role: 'windowMenu' }])
      : null,
  )
  const window = new MainWindow(core)
  const showWindow = (): void => window.show()
  app.on('second-instance', showWindow).on('activate', showWindow)
  startTray(core, showWindow)
  startGui(core, createGuiScreen())
  startNotifications(core, window)
  const isOnWayland = process.platform === 'linux' && isWayland(process.env)
  try {
    if (isOnWayland) ensureDesktopEntry(paths, process.env)
  } catch (error) {
    const title = "The kill switch's shortcut needs a desktop entry, which could not be written"
    core.notices.show({ tone: 'warning', title, lines: [messageOf(error)] })
  }
  const hasShortcut = globalShortcut.register(
    SHORTCUT,
    () => void userCommands.send('killSwitch.disable', undefined, 'the user, with the shortcut'),
  )

  const login = loginItem(paths)
  const loginChanged = new Signal()
  view.slice(
    'desktop',
    () => ({
      shortcut: hasShortcut ? SHORTCUT : null,
      isShortcutCertain: !isOnWayland,
      startAtLogin: login.isOn(),
    }),
    [loginChanged],
  )
  view.plan('desktop.startAtLogin', ({ on }) => ({
    summary: `Turned starting at login ${on ? 'on' : 'off'}`,
    onlyTightens: !on,
    run() {
      login.set(on)
      loginChanged.emit()
    },
  }))
  // Some desktops show no tray.
  view.handle('desktop.quit', () => app.quit())
  view.handle('desktop.copy', ({ text }) => clipboard.writeText(text))
  view.handle('desktop.chooseFolder', async () => {
    const options = {
      title: 'Allow a folder',
      defaultPath: paths.home,
      properties: ['openDirectory' as const],
    }
    const { filePaths } = await (window.current
      ? dialog.showOpenDialog(window.current, options)
      : dialog.showOpenDialog(options))
    return filePaths[0] ?? null
  })
  view.handle('desktop.editSettings', async (_, by) => {
    if (!existsSync(paths.settings)) settings.set(['version'], SETTINGS_VERSION, by)
    const problem = await shell.openPath(paths.settings)
    if (problem) throw new Failure('unavailable', `Cannot open ${paths.settings}: ${problem}`)
  })

  if (!login.wasUsed()) showWindow()
}
