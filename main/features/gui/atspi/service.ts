// What the thread that speaks AT-SPI offers to main.
import { LRUCache } from 'lru-cache'
import type { PeerOf } from '../../../core/clients/peer-of.ts'
import { type AppWindow, REFUSALS, type Refusal, type Target } from '../backend.ts'
import type { Operation, Tree } from '../elements/element.ts'
import { holdsTerminal } from '../holds-terminal.ts'
import { type Bus, BusMissing, isTimeout, openAccessibilityBus } from './bus.ts'
import { connectDirectly } from './direct.ts'
import { operate } from './operate.ts'
import { readTree } from './tree.ts'
import { type App, appsOn, type TopLevel, topLevelsOf } from './windows.ts'

/** Every call lists the windows, so one hung app must not hold them all up for long. */
const LIST_WITHIN_MS = 1500

/** One of this service's own windows, or a window of X11, which is matched by its process and title. */
export type Sought = Target | AppWindow

export interface AccessibilityService {
  windows(): Promise<AppWindow[] | Refusal>
  read(window: Sought): Promise<Tree | Refusal>
  operate(window: Sought, handle: string, operation: Operation): Promise<Refusal | null>
}

class Refused extends Error {
  readonly refusal: Refusal

  constructor(refusal: Refusal) {
    super(refusal.refused)
    this.refusal = refusal
  }
}

export function accessibilityService(env: NodeJS.ProcessEnv, peerOf: PeerOf): AccessibilityService {
  let opened: Bus | undefined
  const lastListed = new LRUCache<string, TopLevel[]>({ max: 500 })

  async function onBus<T>(work: (bus: Bus) => Promise<T>): Promise<T | Refusal> {
    try {
      if (!opened?.isOpen) opened = await openAccessibilityBus(env)
      return await work(opened)
    } catch (error) {
      if (error instanceof Refused) return error.refusal
      if (error instanceof BusMissing) return { refused: REFUSALS.noAccessibility, lacks: 'service' }
      return { refused: isTimeout(error) ? REFUSALS.hung : REFUSALS.unreadable }
    }
  }

  async function windowsOf(bus: Bus, app: App): Promise<AppWindow[]> {
    const { connection, pid, executable } = app
    // The windows of a hung app stay listed, so that a call is told that it hangs and not that they closed.
    const all = await topLevelsOf(bus, app, LIST_WITHIN_MS).catch(() => lastListed.get(connection) ?? [])
    lastListed.set(connection, all)
    const role = app.role === 'app' && (await holdsTerminal(pid)) ? 'terminal' : app.role
    return all.map(({ id, title, width, height, states }) => {
      return { id, pid, executable, role, title, width, height, isFocused: states.active }
    })
  }

  return {
    windows: () =>
      onBus(async (bus) => (await Promise.all((await appsOn(bus)).map((app) => windowsOf(bus, app)))).flat()),
    read: (window) => onBus(async (bus) => readTree(bus, (await frontOf(bus, window)).at)),
    operate: (window, handle, operation) =>
      onBus(async (bus) => {
        const [connection] = (await frontOf(bus, window)).at
        const direct = await connectDirectly(bus, connection, peerOf)
        return operate(direct ?? bus, [connection, handle], operation).finally(() => direct?.close())
      }),
  }
}

/** The window, or the modal dialog that is in its way. Accessibility would reach past that, as no user can. */
async function frontOf(bus: Bus, sought: Sought): Promise<TopLevel> {
  const isOfX11 = 'pid' in sought
  const apps = (await appsOn(bus)).filter(
    ({ executable, pid }) => executable === sought.executable && (!isOfX11 || pid === sought.pid),
  )
  const all = (await Promise.all(apps.map((app) => topLevelsOf(bus, app)))).flat()
  const window = isOfX11 ? matchOf(sought, all) : all.find(({ id }) => id === sought.id)
  if (!window) throw new Refused({ refused: REFUSALS.gone })
  return all.findLast(({ at, states }) => at[0] === window.at[0] && states.modal) ?? window
}

function matchOf({ title, isFocused }: AppWindow, all: readonly TopLevel[]): TopLevel {
  const named = all.filter((window) => window.title === title)
  // A message box has no title on the screen, and one such as "Question" here.
  const likely = named.length > 0 ? named : all.filter(({ role }) => role === 'dialog' || all.length === 1)
  const [only, another] =
    likely.length > 1 && isFocused ? likely.filter(({ states }) => states.active) : likely
  if (only && !another) return only
  throw new Refused(
    all.length === 0
      ? { refused: REFUSALS.exposesNothing, lacks: 'elements' }
      : { refused: REFUSALS.ambiguous },
  )
}
