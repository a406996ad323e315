// Electron's entry: the CLI if it was asked for, and otherwise the app.

import { createRequire } from 'node:module'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { isatty } from 'node:tty'
import { app, dialog } from 'electron'
import { startApp } from './app.ts'
import { lockDataFolder } from './core/host/lock.ts'
import { findPaths, linkCommand } from './core/host/paths.ts'
import { READER_COMMAND } from './features/files/documents/order.ts'
import { doNothing, logError } from './lib/diagnostics.ts'
import { messageOf } from './model/failure.ts'
import { runCli } from './shells/cli/cli.ts'
import { startConsole } from './shells/console/console.ts'
import { startDesktop } from './shells/desktop/desktop.ts'
import { createHost, forkUtility } from './shells/desktop/host.ts'
import { registerPageScheme } from './shells/desktop/page-scheme.ts'

// The document reader, in its sandbox. It works on its standard input alone, and this call never returns.
if (process.argv.at(-1) === READER_COMMAND && process.argv.includes('--no-zygote'))
  createRequire(__filename)(join(__dirname, 'document-reader.cjs'))

const paths = findPaths(homedir(), app.getAppPath())
const hasDisplay = app.commandLine.getSwitchValue('ozone-platform') !== 'headless'
const words = process.argv.slice(1).filter((word) => !word.startsWith('-'))
const isCli = words[app.isPackaged ? 0 : 1] === 'cli'

app.setPath('userData', paths.profile)
// Chromium keeps no secret here, and would otherwise prompt for the keychain on its own account.
app.commandLine.appendSwitch('password-store', 'basic')
// The window is text and lists, which need no GPU and none of its memory.
app.disableHardwareAcceleration()
// The terminal is the user's: Chromium's chatter and Node's note on node:sqlite stay out of it.
app.commandLine.appendSwitch('log-level', '3')
process.removeAllListeners('warning')

async function runApp(): Promise<void> {
  // Chromium's own lock is a few files in its profile, which cleaning tools and users remove.
  if (!lockDataFolder(paths)) return leaveToRunningApp()
  registerPageScheme()
  // Closing the window leaves the tray.
  app.on('window-all-closed', doNothing)
  await app.whenReady()

  const hasTerminal = !hasDisplay && isatty(0)
  const { core, close } = await startApp(paths, createHost(hasDisplay), hasDisplay || hasTerminal)
  // Electron would show a box that blocks main, and with it the kill switch.
  const report = (error: unknown): void => {
    logError('Uncaught', error)
    core.notices.show({
      id: 'fault',
      tone: 'failure',
      title: 'Something went wrong inside Drawbridge',
      lines: [messageOf(error)],
    })
  }
  process.on('uncaughtException', report).on('unhandledRejection', report)

  try {
    linkCommand(paths)
  } catch (error) {
    report(error)
  }

  let isClosing = false
  app.on('before-quit', (event) => {
    event.preventDefault()
    if (!isClosing) void close().then(() => app.exit(0))
    isClosing = true
  })
  if (hasDisplay) startDesktop(core)
  else startConsole(core, { hasTerminal, quit: () => app.quit() })
}

function fail(error: unknown): void {
  process.stderr.write(`drawbridge: ${messageOf(error)}\n`)
  if (hasDisplay && !isCli) dialog.showErrorBox('Drawbridge cannot start', messageOf(error))
  app.exit(1)
}

function leaveToRunningApp(): void {
  console.log('Drawbridge is already running.')
  app.exit(0)
}

function refuse(reason: string): void {
  process.stderr.write(`drawbridge: ${reason}\n`)
  app.exit(2)
}

if (process.platform === 'win32') {
  fail('Drawbridge does not run on Windows itself. Run it in WSL 2, as docs/windows.md describes.')
} else if (app.isPackaged && app.commandLine.hasSwitch('remote-debugging-port')) {
  // No fuse covers this port. It has no password, so a confined command could press the window's buttons.
  app.commandLine.removeSwitch('remote-debugging-port')
  refuse('--remote-debugging-port would let any program on this computer answer requests. Start without it.')
} else if (app.isPackaged && !isCli && words.length > 0) {
  refuse(`this is the app's own binary, which takes no commands. The command is ${paths.launcher}`)
} else if (isCli) {
  app.dock?.hide()
  // Chromium changes the environment as it starts, which can crash the keychain's thread as that reads it.
  app
    .whenReady()
    .then(() =>
      runCli(process.argv.slice(process.argv.indexOf('cli') + 1), paths, {
        version: app.getVersion(),
        forkUtility,
      }),
    )
    .then((code) => app.exit(code), fail)
} else if (app.requestSingleInstanceLock()) {
  runApp().catch(fail)
} else {
  leaveToRunningApp()
}
