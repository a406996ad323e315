// A question for the user, as the window, the tray and the terminal show it.
import type { ClientRef } from './client.ts'

export interface ListItem {
  text: string
  /** Why this item deserves a closer look. */
  warning?: string
}

/** A part of a request's body. Whatever it holds is shown as inert text. */
export type Block =
  | { kind: 'code'; text: string; label?: string }
  /** A unified diff. */
  | { kind: 'diff'; text: string; label?: string }
  /** What an answer covers. Code and diffs may be shortened where they are shown, and a list never is. */
  | { kind: 'list'; label: string; items: readonly ListItem[] }
  | { kind: 'facts'; rows: readonly (readonly [label: string, value: string])[] }
  | { kind: 'warning'; text: string }

export const CHOICE_LABELS = {
  deny: 'Deny',
  once: 'Allow once',
  minutes: 'Allow for 15 minutes',
  repository: 'Allow this repository',
  folder: 'Allow this folder',
  task: 'Allow this task',
  always: 'Always allow',
  job: 'Run now as a job',
  pair: 'Pair',
  trust: 'Trust',
  authorize: 'Authorize',
  confirm: 'Confirm',
} as const
export type ChoiceId = keyof typeof CHOICE_LABELS

/** What the user can tick to allow along with a choice. The answer's `form` lists the ids that were ticked. */
export interface Extra {
  id: string
  label: string
  /** All that it allows. */
  detail: string
}

export interface Choice {
  id: Exclude<ChoiceId, 'deny'>
  label: string
  /** What choosing it allows. */
  hint: string
  warning?: string
  extras?: readonly Extra[]
}

export interface Request {
  id: string
  /** Of the plan. An answer must carry it. */
  hash: string
  kind: 'call' | 'task' | 'pairing' | 'settings' | 'receipt' | 'consent' | 'elicitation'
  /** Null when Drawbridge itself asks. */
  client: ClientRef | null
  /** Follows "NAME wants to", as in "run a command in ~/code/shop". A whole sentence when there is no client. */
  wants: string
  /** Why it asks. */
  reason: string
  blocks: readonly Block[]
  /** The answers beside Deny, narrowest first. */
  choices: readonly Choice[]
  /** For a kind with a form of its own, what the form shows. */
  form?: unknown
  /** Whether a paired phone may give "Allow once". The kind of permission decides that. */
  mayPhoneAllow?: boolean
  askedAt: number
  /** Null if it waits for the user. */
  lapsesAt: number | null
}

export interface Answer {
  choice: ChoiceId
  /** Who answered, in words: "the user, in the window", or why the request ended. */
  by: string
  /** False when it lapsed, was withdrawn or was ended by the kill switch. */
  byUser: boolean
  /** What the user set in the request's form. Whoever asked must check it. */
  form?: unknown
}

export function sentenceOf({ client, wants }: Request): string {
  return client ? `${client.name} wants to ${wants}` : wants
}
