// What main and the extension say to each other, through the native messaging host.

import type { SiteScope } from '../../core/permissions/site-pattern.ts'
import type { FailureCode } from '../../model/failure.ts'

/** An extension that speaks another version gets no orders, and the user is told to reload it. */
export const PROTOCOL_VERSION = 2
export const HOST_NAME = 'app.drawbridge.browser'
/** Follows from the public key in the extension's manifest. */
export const EXTENSION_ID = 'jfbgnlofamkdfcnneabhmgebkombhlgc'

/** The `version_name` in the manifest of the separate browser's copy of the extension. Only that copy runs scripts. */
export const SEPARATE_COPY = 'separate browser'
export const LONGEST_VALUE = 20_000

export interface ClientScope extends SiteScope {
  /** The part of `allow` that grants give. Only that reaches the user's own tabs. */
  granted: readonly string[]
}

/** One thing to do in a tab. */
export type BrowserStep =
  | { do: 'look' | 'back' | 'reload' | 'dismiss' | 'logs' }
  | { do: 'navigate'; url: string }
  | { do: 'click' | 'hover'; ref: string }
  | { do: 'fill'; ref: string; text: string }
  | { do: 'press'; ref?: string; key: Key }
  | { do: 'accept'; text?: string }
  /** Onto the element `to`, or else onto the one that shows `text`. */
  | { do: 'drag'; ref: string; to?: string; text?: string }
  | { do: 'resize'; width: number; height: number }
  | { do: 'evaluate'; text: string }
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

export const LOG_KINDS = ['uncaught', 'request', 'error', 'warning', 'log'] as const

export interface LogEntry {
  kind: (typeof LOG_KINDS)[number]
  text: string
  /** The address of the frame that it came from. */
  page: string
  /** How often it came in a row. */
  times: number
  /** Whether it has come since the log was last read. */
  isNew: boolean
}

export interface PageState {
  url: string
  /** Changes when the tab loads another document. Absent if the page could not be read, as behind a dialog. */
  document?: string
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
  /** What a script gave, as JSON where it has such a form. */
  value?: string
  /** How much the log has gained since the last step. */
  logged?: { errors: number; others: number }
  log?: { entries: LogEntry[]; dropped: number }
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

/** Whether lines of a snapshot show a text. Pages write one phrase in pieces, as in `"$" "7" ".00"`, so gaps do not count. */
export function showsText(lines: string, text: string): boolean {
  const written = JSON.stringify(text).slice(1, -1)
  const joined = lines.replace(/(?<!\\)"\s+"|\s+/g, '')
  return lines.includes(written) || joined.includes(written.replace(/\s+/g, ''))
}
