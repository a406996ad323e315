// What the environment says about a Linux desktop.
import { isAbsolute, join } from 'node:path'

export type Environment = Readonly<Record<string, string | undefined>>

export function isWayland(env: Environment): boolean {
  return !!env.WAYLAND_DISPLAY || env.XDG_SESSION_TYPE === 'wayland'
}

/** Where the system's desktop entries and services are, the first to count first. */
export function dataFolders(env: Environment): string[] {
  return (env.XDG_DATA_DIRS || '/usr/local/share:/usr/share').split(':').filter(isAbsolute)
}

/** Where the user's own are. They count before the system's. */
export function userDataFolder({ XDG_DATA_HOME = '' }: Environment, home: string): string {
  return isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : join(home, '.local/share')
}
