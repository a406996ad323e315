// What main and the extension say to each other, through the native messaging host.

import type { SiteScope } from '../../core/permissions/site-pattern.ts'
import type { FailureCode } from '../../model/failure.ts'

export const PROTOCOL_VERSION = 1
export const HOST_NAME = 'app.drawbridge.browser'
/** Follows from the public key in the extension's manifest. */
export const EXTENSION_ID = 'jfbgnlofamkdfcnneabhmgebkombhlgc'

export interface ClientScope extends SiteScope {
  /** The part of `allow` that grants give. Only that reaches the user's own tabs. */
  granted: readonly string[]
}

/** One thing to do in a tab. */
export type BrowserStep =
  | { do: 'look' | 'back' | 'dismiss' }
  | { do: 'navigate'; url: string }
  | { do: 'click' | 'hover'; ref: string }
  | { do: 'fill'; ref: string; text: string }
  | { do: 'press'; ref?: string; key: Key }
  | { do: 'accept'; text?: string }
  /** The bytes have gone ahead in `chunk` messages. */
  | { do: 'upload'; ref: string; name: string; type: string }
  | { do: 'download'; ref?: string; url?: string }
  | { do: 'screenshot' }

/** As the DevTools protocol's `Input.dispatchKeyEvent` takes it. */
export interface Key {
  key: string
  code: string
  windowsVirtualKeyCode: number
  modifiers: number
  text?: string
}

export interface TabInfo {
  tab: number
  url: string
  title: string
  isUsers: boolean
}

export interface Place {
  /** Of the document, or of the navigation that the tab is paused on. */
  url: string
  isUsers: boolean
  isPaused: boolean
  element?: { url: string; label: string; isSecret: boolean }
}

export interface PageState {
  url: string
  title: string
  /** The addresses of the frames that the rest was read from. */
  frames: string[]
  lines: string[]
  notes: string[]
  /** The tabs that the page has opened. */
  popups?: number[]
  /** False if the awaited text did not come. */
  isFound?: boolean
  /** A JPEG, in base64. */
  image?: string
  download?: { id: number; path: string; url: string }
}

/** The tab is at, or paused on its way to, an address outside the scope. */
export interface OutOfScope {
  left: string
  /** Whether the step was taken before that. */
  isDone: boolean
}

export interface Orders {
  tabs: { takes: object; gives: TabInfo[] }
  create: { takes: { title: string }; gives: number }
  locate: { takes: { tab: number; ref?: string }; gives: Place }
  step: {
    takes: { tab: number; step: BrowserStep; waitFor?: string; waitMs?: number; until: number }
    gives: PageState | OutOfScope
  }
  /** Drops the navigation that a tab is paused on. */
  stay: { takes: { tab: number }; gives: null }
  close: { takes: { tab: number }; gives: null }
  /** Removes a finished download from the browser's own folder. */
  discard: { takes: { download: number }; gives: null }
}
export type OrderName = keyof Orders

export type BrowserOrder = {
  [Name in OrderName]: { name: Name } & Orders[Name]['takes']
}[OrderName]

export type ToExtension =
  | { type: 'status'; status: 'unpaired' | 'paired' | 'outdated' }
  | { type: 'scope'; client: string; scope: ClientScope }
  | { type: 'chunk'; id: number; data: string }
  /** `once` holds the patterns that the user allowed for this call alone. */
  | { type: 'order'; id: number; client: string; once: readonly string[]; order: BrowserOrder }
  | { type: 'cancel'; id: number }

export type FromExtension =
  | { type: 'hello'; version: number; name: string }
  /** The user has ended the debugging from the browser's side. */
  | { type: 'stopped' }
  | { type: 'done'; id: number; value: unknown }
  | { type: 'failed'; id: number; code: FailureCode; message: string }
