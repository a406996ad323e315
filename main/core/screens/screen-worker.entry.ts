// Holds the screens of all running terminals.
import type { Frame } from '../../../preload/contract/activity.ts'
import { serve } from '../../lib/worker-link.ts'
import { type Parsed, type Rendering, Screen } from './screen.ts'

/** All that can still be asked of a terminal that has ended. */
export interface LastScreen {
  rendering: Rendering
  frame: Frame
  whole: string
  sinceMark: string
}

const screens = new Map<string, Screen>()

function screenOf(id: string): Screen {
  const screen = screens.get(id)
  if (!screen) throw new Error("the terminal's screen was lost")
  return screen
}

const api = {
  open: (id: string, cols: number, rows: number): void => void screens.set(id, new Screen(cols, rows)),
  write: (id: string, bytes: Uint8Array): Promise<Parsed> => screenOf(id).write(bytes),
  resize: (id: string, cols: number, rows: number): void => screenOf(id).resize(cols, rows),
  render: (id: string, scrollbackLines: number): Rendering => screenOf(id).render(scrollbackLines),
  mark: (id: string, typed: string): void => screenOf(id).mark(typed),
  searchable: (id: string, sinceMark: boolean): string => screenOf(id).searchable(sinceMark),
  frame: (id: string): Frame => screenOf(id).frame(),
  reportingModes: (id: string): string => screenOf(id).reportingModes(),
  close(id: string): LastScreen {
    const screen = screenOf(id)
    const last = {
      rendering: screen.render(Number.POSITIVE_INFINITY),
      frame: screen.frame(),
      whole: screen.searchable(false),
      sinceMark: screen.searchable(true),
    }
    screens.delete(id)
    screen.dispose()
    return last
  },
}
export type ScreenApi = typeof api

serve(api)
