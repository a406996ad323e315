// A client names an installed app and nothing else: no path, no argument, no variable. What runs is what
// the user's own menu would run, and none of it may lie where a client can write.
import { readlinkSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { lstatOf } from '../../../core/confinement/guards.ts'
import type { Role } from '../../../core/permissions/app.ts'
import type { Released } from '../../../core/processes/release.ts'
import { Failure } from '../../../model/failure.ts'

const MOST_LINKS = 40
const MOST_NAMES = 60

export interface InstalledApp {
  name: string
  /** The desktop entry or the bundle. */
  source: string
  /** The real path of the program. */
  executable: string
  role: Role
  argv: string[]
  cwd: string
  /** Whether the command does no more than start `executable`, so that a grant for that app can cover it. */
  isPlain: boolean
}

export interface Launcher {
  /** Has no effects. Throws unless exactly one installed app has that name and may be started. */
  find(name: string): Promise<InstalledApp>
  /** Starts nothing once `signal` has fired, since nothing could end the app afterwards. */
  start(app: InstalledApp, signal: AbortSignal): Promise<Released>
}

export type IsClientsToWrite = (path: string) => boolean

/** Also for each link on the way, since a client that can write one can point it elsewhere. */
export function assertOutOfReach(path: string, isClientsToWrite: IsClientsToWrite): void {
  let links = 0
  const follow = (whole: string): string =>
    whole.split('/').reduce((real, name) => {
      const next = join(real, name)
      if (isClientsToWrite(next) || links > MOST_LINKS) {
        throw new Failure(
          'denied',
          `Starting this app would use ${path}, which clients can write, outside the sandbox. Ask the user to start it, or run it with shell_exec.`,
        )
      }
      if (!lstatOf(next)?.isSymbolicLink()) return next
      links++
      const target = readlinkSync(next)
      return follow(target.startsWith('/') ? target : `${real}/${target}`)
    }, '/')
  follow(path.startsWith('/') ? path : resolve(path))
}

/** @param namesOf What an app is called, the most exact first. */
export function pickApp<App>(wanted: string, apps: readonly App[], namesOf: (app: App) => string[]): App {
  const isWanted = (name = ''): boolean => name.toLowerCase() === wanted.toLowerCase()
  const list = (some: readonly App[]): string =>
    some
      .slice(0, MOST_NAMES)
      .map((app) => namesOf(app)[0])
      .join(', ')
  for (const rank of [0, 1, 2]) {
    const [only, ...others] = apps.filter((app) => isWanted(namesOf(app)[rank]))
    if (only && others.length === 0) return only
    if (only)
      throw new Failure(
        'invalid_input',
        `Several apps have that name. Use one of: ${list([only, ...others])}.`,
      )
  }
  const near = apps.filter((app) => namesOf(app).join(' ').toLowerCase().includes(wanted.toLowerCase()))
  const advice = near.length > 0 ? `These come close: ${list(near)}.` : 'Give its name as the menu shows it.'
  throw new Failure(
    'not_found',
    `No installed app has that name, and a path or arguments cannot be given. ${advice}`,
  )
}
