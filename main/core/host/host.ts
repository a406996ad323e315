// What only Electron can do, handed to the rest of main so that it runs in plain Node too.
import type { Signal } from '../../lib/signal.ts'

/** A `utilityProcess`. Inside it, `process.parentPort` is the other end. */
export interface Utility {
  readonly pid: number | undefined
  postMessage(message: unknown): void
  on(event: 'message', listener: (message: unknown) => void): unknown
  on(event: 'exit', listener: (code: number) => void): unknown
  kill(): boolean
}

export interface Host {
  version: string
  /** Starts a bundle with no arguments and an empty environment. */
  forkUtility(bundle: string, serviceName: string): Utility
  /** Keeps the machine awake until the returned function is called. */
  keepAwake(): () => void
  /** How long ago the user last touched the keyboard or the mouse. Null if there is no display. */
  desk(): { idleMs: number; isLocked: boolean } | null
  /** The machine has woken from sleep. */
  resumed: Signal
  /** Asks where to save a file. Null if the user cancels, or there is no display. */
  chooseSavePath(suggestedName: string): Promise<string | null>
  /** Opens an http or https address in the user's browser, or shows a path in the file manager. */
  open(target: string): Promise<void>
}

/** Adds a task to run at Quit. The last one added runs first. */
export type OnQuit = (task: () => unknown) => void
