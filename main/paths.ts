// Where everything is. It all follows from the home folder, because MCP clients strip the rest of
// the environment.
import { chmodSync, mkdirSync, realpathSync } from 'node:fs'
import { join, sep } from 'node:path'

export interface Paths {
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
  /** The checkout, or the installed app. */
  app: string
  /** Bundles: main/…/NAME.entry.ts is NAME.cjs here. */
  dist: string
  /** The compiled programs and addons. */
  native: string
  /** The `drawbridge` launcher. */
  cli: string
}

export function findPaths(homeFolder: string, app: string): Paths {
  const home = realpathSync(homeFolder)
  const data = join(home, '.drawbridge')
  const isMac = process.platform === 'darwin'
  return {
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
    dist: join(app, 'dist'),
    native: join(app, 'dist/native'),
    cli: join(app, 'native/cli/drawbridge'),
  }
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
