// Where everything is. It all follows from the home folder, because MCP clients strip the rest of
// the environment.

import { chmodSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import type { Folder } from '../../model/confinement.ts'
import { type Platform, runningPlatform } from '../../model/platform.ts'

export interface Paths {
  /** The system that these paths are laid out for, and whose rules every part follows. */
  platform: Platform
  home: string
  /** ~/.drawbridge */
  data: string
  settings: string
  audit: string
  /** The kill switch's latch. */
  latch: string
  run: string
  socket: string
  /** Chromium's profile. It is apart from `data` because its path shows in argv. */
  profile: string
  /** What sandboxes keep between calls. It is apart from `data` because its path shows in their mount tables. */
  cache: string
  /** All that the app is made of, which no agent may change: the checkout, or the install folder. */
  app: string
  /** Bundles: main/…/NAME.entry.ts is NAME.cjs here. In a packaged app, only Electron can open them. */
  dist: string
  assets: string
  /** The browser extension, which the user loads unpacked. */
  extension: string
  /** The compiled programs and addons. */
  native: string
  /** This copy's launcher. */
  launcher: string
  /** The `drawbridge` command by a path that outlives an update: the one to write into other programs' files. */
  cli: string
}

const SYSTEM_COMMAND = '/usr/bin/drawbridge'
const COMMAND_IN_DATA = 'bin/drawbridge'

/** @param root The folder of package.json, which in a packaged app is app.asar. */
export function findPaths(homeFolder: string, root: string, platform: Platform = runningPlatform()): Paths {
  const home = realpathSync(homeFolder)
  const data = join(home, '.drawbridge')
  const isMac = platform === 'darwin'
  const app = root.replace(/\/(resources|Contents\/Resources)\/app\.asar$/, '')
  const isCheckout = app === root && !root.includes('/node_modules/')
  const unpacked = root.replace(/\/app\.asar$/, '$&.unpacked')
  const launcher = join(unpacked, 'native/cli/drawbridge')
  const isOnSystem = existsSync(SYSTEM_COMMAND) && realpathSync(SYSTEM_COMMAND) === launcher
  const installedCommand = isOnSystem ? SYSTEM_COMMAND : join(data, COMMAND_IN_DATA)
  return {
    platform,
    home,
    data,
    settings: join(data, 'settings.json'),
    audit: join(data, 'audit.db'),
    latch: join(data, 'disabled'),
    run: join(data, 'run'),
    socket: join(data, 'run/bridge.sock'),
    profile: join(home, isMac ? 'Library/Application Support' : '.config', 'Drawbridge'),
    cache: join(home, isMac ? 'Library/Caches' : '.cache', 'drawbridge'),
    app,
    dist: join(root, 'dist'),
    assets: join(unpacked, 'assets'),
    extension: join(unpacked, 'dist/extension'),
    native: join(unpacked, 'dist/native'),
    launcher,
    cli: isCheckout ? launcher : installedCommand,
  }
}

/**
 * Points the link in the data folder at this copy. An archive may be unpacked to a new folder, and
 * npm's folder changes with the version of Node, so whichever installed copy ran last is the command.
 */
export function linkCommand({ data, launcher, cli }: Paths): void {
  const link = join(data, COMMAND_IN_DATA)
  if (cli === launcher || (existsSync(link) && realpathSync(link) === launcher)) return
  makePrivateFolder(dirname(link))
  rmSync(`${link}.new`, { force: true })
  symlinkSync(launcher, `${link}.new`)
  renameSync(`${link}.new`, link)
}

/** Makes a folder that only the user can enter, and tightens one that exists. */
export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 })
  chmodSync(path, 0o700)
}

/** Whether `path` is `folder` or lies below it. Both must be absolute and normal. */
export function isInside(path: string, folder: string): boolean {
  return (
    path.startsWith(folder) &&
    (path.length === folder.length || path[folder.length] === sep || folder.endsWith(sep))
  )
}

export function expandHome(path: string, home: string): string {
  return path === '~' || path.startsWith('~/') ? join(home, path.slice(1)) : path
}

export function abbreviateHome(path: string, home: string): string {
  return isInside(path, home) ? `~${path.slice(home.length)}` : path
}

/** The innermost folder that holds the path: its access is the one that counts. */
export function folderOf(path: string, folders: readonly Folder[]): Folder | undefined {
  let innermost: Folder | undefined
  for (const folder of folders) {
    if (isInside(path, folder.path) && folder.path.length > (innermost?.path.length ?? 0)) innermost = folder
  }
  return innermost
}
