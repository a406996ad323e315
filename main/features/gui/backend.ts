// What each window system provides. A back end checks where input would land at the moment of sending it.
import type { Role } from '../../core/permissions/app.ts'
import type { Element, Operation, Tree } from './elements/element.ts'
import type { Chord } from './keys.ts'

/** Windows that only AT-SPI knows have ids from this one on, apart from the ids of X11, which have 29 bits. */
export const FIRST_ATSPI_WINDOW_ID = 2 ** 31

export interface Target {
  id: number
  executable: string
}

export interface AppWindow extends Target {
  pid: number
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
  | { kind: 'drag'; at: Point; to: Point }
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
  /** Set if accessibility is off, or the app exposes nothing to it. The user can mend either. */
  lacks?: 'service' | 'elements'
}

export interface Backend {
  /** How much it types between two checks of the grant. */
  charactersAtOnce: number
  /** Whether it gives a window the focus, and so stops a call when the user switches to another app. */
  followsFocus: boolean
  /** What a client should know about this desktop when it lists the windows. */
  caveat?: string
  /** Why it cannot give this window raw input or picture it, and what to use instead. Null if it can. */
  whyNot(target: Target, use: 'input' | 'picture'): string | null
  /** Every window whose program is known. It may include those that can never be a target. */
  windows(): Promise<AppWindow[]>
  /** Raises the window and gives it the focus. Unless `fromAnywhere`, only while its app has the focus. */
  focus(target: Target, fromAnywhere: boolean): Promise<Refusal | null>
  send(target: Target, input: Input): Promise<Refusal | null>
  capture(target: Target): Promise<Picture | Refusal>
  /** The window's elements, or those of the modal dialog that is in its way. */
  read(target: Target): Promise<Tree | Refusal>
  /** @param element As `read` has just given it. */
  operate(target: Target, element: Element, operation: Operation): Promise<Refusal | null>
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
  noAccessibility:
    "The desktop's accessibility service (AT-SPI) is not running. Ask the user to look at Desktop apps in Drawbridge's health checks.",
  exposesNothing:
    'This app exposes no elements: it has no accessibility support, or started while that was off. Ask the user to turn it on and start the app again, or use gui_screenshot where that is offered.',
  ambiguous: "The app's elements cannot be matched to this window. Focus it with gui_act, and try again.",
  interrupted: 'A request held up the call.',
  hung: 'The app is not answering. Wait, and try again.',
  unreadable: 'The element has gone, or the app gave an answer that makes no sense.',
} as const
