// Linux has two ways to an app. X11 gives pixels, keys and the pointer, and AT-SPI gives elements.
import { join } from 'node:path'
import type { Paths } from '../../core/host/paths.ts'
import { canBeTarget } from '../../core/permissions/app.ts'
import { WorkerLink } from '../../lib/worker-link.ts'
import { Failure } from '../../model/failure.ts'
import type { AccessibilityService, Sought } from './atspi/service.ts'
import { type AppWindow, type Backend, FIRST_ATSPI_WINDOW_ID, REFUSALS, type Target } from './backend.ts'
import { type X11Backend, x11Backend } from './x11/backend.ts'

const ANSWER_WITHIN_MS = 40_000
const GONE = { refused: REFUSALS.gone }
const NO_INPUT =
  'On Wayland, Drawbridge cannot check which app would get keys, clicks, scrolling, a drag or the focus. Take gui_snapshot, and use press, set and choose.'
const NO_PICTURE =
  'On Wayland, Drawbridge cannot check that a picture shows this app alone, unless the app runs through XWayland. Use gui_snapshot.'

export function linuxBackend(
  { dist, native }: Pick<Paths, 'dist' | 'native'>,
  env: NodeJS.ProcessEnv,
  isWayland: boolean,
): Backend {
  // The thread, and with it the D-Bus library, is loaded at the first call.
  const atspi = new WorkerLink<AccessibilityService>(join(dist, 'gui-atspi.cjs'), {
    workerData: { peerAddon: join(native, 'peer.node') },
    timeLimit: { ms: ANSWER_WITHIN_MS, error: new Error('the accessibility service did not answer') },
  })
  const x11 = x11Backend(dist, env.DISPLAY ?? '')
  const close = async (): Promise<void> => void (await Promise.all([x11.close(), atspi.close()]))
  return { ...(isWayland ? onWayland(x11, atspi, Boolean(env.DISPLAY)) : onX11(x11, atspi)), close }
}

type Atspi = WorkerLink<AccessibilityService>

function among(windows: readonly AppWindow[], target: Target): AppWindow | undefined {
  return windows.find(({ id, executable }) => id === target.id && executable === target.executable)
}

function onX11(x11: X11Backend, atspi: Atspi): Backend {
  return {
    ...x11,
    followsFocus: true,
    whyNot: () => null,
    async read(target) {
      const window = among(await x11.windows(), target)
      return window ? atspi.call('read', window) : GONE
    },
    async operate(target, { handle }, operation) {
      const window = among(await x11.windows(), target)
      if (!window) return GONE
      // The user stops these steps as they stop keys: by switching apps or locking the screen.
      return (await x11.check(target)) ?? atspi.call('operate', window, handle, operation)
    },
  }
}

/**
 * No compositor tells another program what has the keyboard or what covers a point, and input through
 * XWayland can be passed on to whatever that is. But each XWayland window has pixels of its own, and the
 * X server knows its process, so a screenshot of such a window is safe.
 */
function onWayland(x11: X11Backend, atspi: Atspi, hasXwayland: boolean): Backend {
  // A compositor may name a display and have no XWayland behind it.
  const xWindows = async (): Promise<AppWindow[]> => (hasXwayland ? x11.windows().catch(() => []) : [])
  const isOfXwayland = ({ id }: Target): boolean => id < FIRST_ATSPI_WINDOW_ID
  const sought = async (target: Target): Promise<Sought | undefined> =>
    isOfXwayland(target) ? among(await xWindows(), target) : { id: target.id, executable: target.executable }
  return {
    ...x11,
    followsFocus: false,
    caveat:
      'This is Wayland: use gui_snapshot and its references, as there are no keys or clicks. An app that exposes nothing to accessibility, or is a Flatpak, may be missing.',
    whyNot(target, use) {
      if (use === 'input') return NO_INPUT
      return isOfXwayland(target) ? null : NO_PICTURE
    },
    async windows() {
      const [ofX, ofBus] = await Promise.all([xWindows(), atspi.call('windows')])
      if (Array.isArray(ofBus))
        return [...ofX, ...ofBus.filter((one) => !ofX.some(({ pid }) => pid === one.pid))]
      // Drawbridge's own window may be XWayland's only one, and an empty list would hide the cause.
      if (ofX.some(({ role }) => canBeTarget(role))) return ofX
      throw new Failure('unavailable', ofBus.refused, { cause: ofBus })
    },
    focus: async () => null,
    send: async () => ({ refused: NO_INPUT }),
    async read(target) {
      const window = await sought(target)
      return window ? atspi.call('read', window) : GONE
    },
    async operate(target, { handle }, operation) {
      const window = await sought(target)
      return window ? atspi.call('operate', window, handle, operation) : GONE
    },
  }
}
