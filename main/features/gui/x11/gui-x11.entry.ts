import { serve } from '../../../lib/worker-link.ts'
import { type AppWindow, type Input, type Picture, REFUSALS, type Refusal, type Target } from '../backend.ts'
import { Camera } from './camera.ts'
import { Connection, isGone } from './connection.ts'
import { activate } from './focus.ts'
import { assertFocused, assertOwned, Busy, guarded, Stop } from './guards.ts'
import { Keyboard } from './keyboard.ts'
import { point } from './pointer.ts'
import { listWindows } from './windows.ts'

interface Seat {
  x: Connection
  keyboard: Keyboard
  camera: Camera
}

let seat: Promise<Seat> | undefined

function seatAt(display: string): Promise<Seat> {
  seat ??= Connection.open(display).then(
    (x) => ({ x, keyboard: new Keyboard(x), camera: new Camera(x) }),
    (error: unknown) => {
      seat = undefined
      throw error
    },
  )
  return seat
}

function asRefusal(error: unknown): Refusal {
  if (error instanceof Stop) return { refused: error.message, mayPass: error instanceof Busy }
  if (isGone(error)) return { refused: REFUSALS.gone }
  throw error
}

const api = {
  async windows(display: string): Promise<AppWindow[]> {
    return listWindows((await seatAt(display)).x)
  },

  async focus(display: string, target: Target, fromAnywhere: boolean): Promise<Refusal | null> {
    const { x, camera } = await seatAt(display)
    const focus = async (): Promise<void> => {
      await assertOwned(x, target)
      if (!fromAnywhere) await assertFocused(x, target)
      await camera.noteCover(target)
      await activate(x, target)
    }
    return focus().then(() => null, asRefusal)
  },

  async send(display: string, target: Target, input: Input): Promise<Refusal | null> {
    const { x, keyboard } = await seatAt(display)
    const send = async (): Promise<void> => {
      if (input.kind === 'click' || input.kind === 'scroll')
        return guarded(x, target, () => point(x, target, input))
      const stroke = await keyboard.strokeFor(
        input.kind === 'key' ? input.chord : { modifiers: [], key: input.text },
      )
      await guarded(x, target, () => keyboard.strike(stroke))
    }
    return send().then(() => null, asRefusal)
  },

  async capture(display: string, target: Target): Promise<Picture | Refusal> {
    return (await seatAt(display)).camera.capture(target).catch(asRefusal)
  },

  async returnKeys(): Promise<void> {
    await (await seat)?.keyboard.returnKeys()
  },
}
export type X11Api = typeof api

serve(api)
