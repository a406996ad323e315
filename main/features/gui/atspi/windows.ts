// Which apps are on the accessibility bus, whose they are, and which windows they show.
import { z } from 'zod'
import { describeProgram, programBehind } from '../../../core/clients/program.ts'
import { readProcessLinux } from '../../../core/clients/read-process-linux.ts'
import { canBeTarget, type Role } from '../../../core/permissions/app.ts'
import { digest } from '../../../lib/digest.ts'
import { FIRST_ATSPI_WINDOW_ID } from '../backend.ts'
import { TREE_LIMITS } from '../elements/element.ts'
import { roleOf } from '../roles.ts'
import { type Address, address, type Bus, BusMissing, orElse } from './bus.ts'
import { roleAt, type States, statesAt } from './vocabulary.ts'

export const ROOT = '/org/a11y/atspi/accessible/root'
const MOST_WINDOWS = 100
const WINDOW_COORDINATES = 1
const PARTS_OF_DESKTOP = ['dock', 'desktop', 'notification']

export interface App {
  connection: string
  pid: number
  executable: string
  role: Role
}

export interface TopLevel {
  at: Address
  /** The same for as long as the window lives. */
  id: number
  title: string
  role: string
  states: States
  width: number
  height: number
}

/** Drawbridge and the desktop's parts are left out here, so nothing is ever sent to them. */
export async function appsOn(bus: Bus): Promise<App[]> {
  const roots = await bus
    .call(['org.a11y.atspi.Registry', ROOT], 'Accessible.GetChildren', z.array(address))
    .catch(() => Promise.reject(new BusMissing()))
  // A well-known name can pass to another program. A unique one, which starts with a colon, never does.
  const connections = new Set(roots.map(([connection]) => connection).filter((name) => name.startsWith(':')))
  const identify = async (connection: string): Promise<App> => {
    const pid = await bus.pidOf(connection)
    const program = await programBehind(pid, '', readProcessLinux)
    return { connection, pid, executable: describeProgram(program), role: roleOf(program) }
  }
  // The kernel does not tell for another user's program, or for one that has just ended.
  const apps = await Promise.all([...connections].map((connection) => identify(connection).catch(() => null)))
  return apps.filter((app): app is App => app !== null && canBeTarget(app.role))
}

/** In the order in which the app opened them. */
export async function topLevelsOf(bus: Bus, { connection, pid }: App, timeout?: number): Promise<TopLevel[]> {
  const listing = bus.call([connection, ROOT], 'Accessible.GetChildren', z.array(address), { timeout })
  const own = (await orElse(listing, [])).filter(([owner]) => owner === connection).slice(0, MOST_WINDOWS)
  const describe = async (at: Address): Promise<TopLevel | null> => {
    const extents = { signature: 'u', body: [WINDOW_COORDINATES], timeout }
    const [title, role, states, attributes, [, , width = 0, height = 0]] = await Promise.all([
      bus.get(at, 'Accessible.Name', z.string(), timeout),
      roleAt(bus, at, timeout),
      statesAt(bus, at, timeout),
      orElse(bus.call(at, 'Accessible.GetAttributes', z.record(z.string(), z.string()), { timeout }), null),
      orElse(bus.call(at, 'Component.GetExtents', z.array(z.number()), extents), []),
    ])
    if (!states.visible && !states.showing) return null
    if (PARTS_OF_DESKTOP.includes(attributes?.['window-type'] ?? '')) return null
    const id = FIRST_ATSPI_WINDOW_ID + (Number.parseInt(digest([pid, at]).slice(0, 8), 16) >>> 1)
    return { at, id, title: title.slice(0, TREE_LIMITS.name), role, states, width, height }
  }
  const windows = await Promise.all(own.map((at) => orElse(describe(at), null)))
  return windows.filter((window) => window !== null)
}
