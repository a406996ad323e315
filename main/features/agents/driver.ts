// What stands between a run and the protocol that its agent speaks.
import type { Transcript } from './transcript.ts'

/** A permission question of the agent's own. */
export interface Question {
  title: string
  detail: string
  /** Whether the agent can remember an answer. */
  offersAlways: boolean
}

export type PermissionAnswer = 'once' | 'always' | 'deny'

/** What a driver tells its run. */
export interface Listener {
  readonly transcript: Transcript
  setBusy(isBusy: boolean): void
  setReachable(isReachable: boolean): void
  /** `signal` withdraws the question. */
  ask(question: Question, signal: AbortSignal): Promise<PermissionAnswer>
  /** Reports a failed authentication in the window, the audit log and senders' results. */
  raiseAlarm(text: string): void
}

export interface Driver {
  readonly channel: 'acp' | 'http'
  /** Starts a turn, and resolves once the agent has the message. `key` is its entry in the transcript. */
  deliver(text: string, key: string): Promise<void>
  /** Ends the turn and leaves the agent running. */
  interrupt(): Promise<void>
}
