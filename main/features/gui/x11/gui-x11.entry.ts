import { serve } from '../../../lib/worker-link.ts'
import { type AppWindow, type Input, type Picture, REFUSALS, type Refusal, type Target } from '../backend.ts'
import { Connection, isGone } from './connection.ts'
import { activate } from './focus.ts'
import { assertFocused, assertOwned, DesktopBusy, guarded, InputRefused } from './guards.ts'
import { Keyboard } from './keyboard.ts'
import { drag, point } from './pointer.ts'
import { WindowCapture } from './window-capture.ts'
import { listWindows } from './windows.ts'

interface DisplayParts {
  x: Connection
  keyboard: Keyboard
  windowCapture: WindowCapture
}

let displayParts: Promise<DisplayParts> | undefined
/** The thread must not end in the middle of a drag, with the button down. */
let dragging: Promise<void> | undefined

function seatAt(display: string): Promise<DisplayParts> {
  displayParts ??= Connection.open(display).then(
    (x) => ({ x, keyboard: new Keyboard(x), windowCapture: new WindowCapture(x) }),
    (error: unknown) => {
      displayParts = undefined
      throw error
    },
  )
  return displayParts
}

function asRefusal(error: unknown): Refusal {
  if (error instanceof InputRefused) return { refused: error.message, mayPass: error instanceof DesktopBusy }
  if (isGone(error)) return { refused: REFUSALS.gone }
  throw error
}

const api = {
  async windows(display: string): Promise<AppWindow[]> {
    return listWindows((await seatAt(display)).x)
  },

  async focus(display: string, target: Target, fromAnywhere: boolean): Promise<Refusal | null> {
    const { x, windowCapture } = await seatAt(display)
    const focus = async (): Promise<void> => {
      await assertOwned(x, target)
      if (!fromAnywhere) await assertFocused(x, target)
      await windowCapture.noteCover(target)
      await activate(x, target)
    }
    return focus().then(() => null, asRefusal)
  },

  async send(display: string, target: Target, input: Input): Promise<Refusal | null> {
    const { x, keyboard } = await seatAt(display)
    const send = async (): Promise<void> => {
      if (input.kind === 'drag') {
        dragging = drag(x, target, input)
        return dragging
      }
      if (input.kind === 'click' || input.kind === 'scroll')
        return guarded(x, target, () => point(x, target, input))
      const stroke = await keyboard.strokeFor(
        input.kind === 'key' ? input.chord : { modifiers: [], key: input.text },
      )
      await guarded(x, target, () => keyboard.strike(stroke))
    }
    return send().then(() => null, asRefusal)
  },

  async check(display: string, target: Target): Promise<Refusal | null> {
    const { x } = await seatAt(display)
    return guarded(x, target, () => assertOwned(x, target)).then(() => null, asRefusal)
  },

  async capture(display: string, target: Target): Promise<Picture | Refusal> {
    return (await seatAt(display)).windowCapture.capture(target).catch(asRefusal)
  },

  async returnKeys(): Promise<void> {
    await Promise.allSettled([dragging])
    await (await displayParts)?.keyboard.returnKeys()
  },
}
export type X11Api = typeof api

serve(api)
