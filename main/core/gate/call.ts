// A tool call, as the bridge hands it to the gate.
import type { ClientInput } from '../../model/client-input.ts'
import type { Progress } from './tool.ts'

export interface Call {
  name: string
  arguments: unknown
  /** Fires when the client cancels. The action is stopped. */
  cancelled: AbortSignal
  /**
   * Fires when the answer can no longer be delivered, as when the bridge crashes. The action goes
   * on, and its result is kept for the same call sent again.
   */
  lost: AbortSignal
  progress(update: Progress): void
  input?: ClientInput
}
