// What each window system provides. A back end checks where input would land at the moment of sending it.
import type { Role } from '../../core/permissions/app.ts'
import type { Chord } from './keys.ts'

export interface Target {
  id: number
  executable: string
}

export interface AppWindow extends Target {
  role: Role
  /** The app's own claim, and private. */
  title: string
  width: number
  height: number
  isFocused: boolean
}

/** From the top left corner of the window's content, in a screenshot's pixels. */
export type Point = readonly [x: number, y: number]

/** Each releases all that it presses, so a stop between two leaves nothing down. */
export type Input =
  | { kind: 'text'; text: string }
  | { kind: 'key'; chord: Chord }
  | { kind: 'click'; at: Point; button: 'left' | 'middle' | 'right'; count: number }
  | { kind: 'scroll'; at: Point; down: number; right: number }

export interface Picture {
  png: Uint8Array
  width: number
  height: number
  /** Some of it is grey, because another app's pixels were there. */
  isMasked: boolean
}

/** Why nothing was done, as a sentence. */
export interface Refusal {
  refused: string
  /** It may be over in a moment. A back end never waits for that, since the grant could end meanwhile. */
  mayPass?: boolean
}

export interface Backend {
  /** How much it types between two checks of the grant. */
  charactersAtOnce: number
  /** Every window whose program is known, also those that can never be a target. */
  windows(): Promise<AppWindow[]>
  /** Raises the window and gives it the focus. Unless `fromAnywhere`, only while its app has the focus. */
  focus(target: Target, fromAnywhere: boolean): Promise<Refusal | null>
  send(target: Target, input: Input): Promise<Refusal | null>
  capture(target: Target): Promise<Picture | Refusal>
  close(): Promise<void>
}

export const REFUSALS = {
  gone: 'The window has closed.',
  unfocusable: 'The window did not take the focus.',
  focusLeft: 'The focus has left the app.',
  pointerLeft: "That point is not in the app: it is outside the window, or another app's window covers it.",
  grabbed: 'Another program, such as a screen lock or a launcher, holds the keyboard or the pointer.',
  userIsActive: 'The user is holding down a key or a button.',
  shortcut: 'That key is a shortcut of the desktop or of another program, and would not reach the app.',
} as const
