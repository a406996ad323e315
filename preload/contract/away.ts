// The card that says what happened while the user was away.
import { z } from 'zod'
import type { AwayEvent } from '../../main/model/away.ts'
import { command } from './command.ts'

export interface AwayState {
  /** The newest first. `leftOut` counts those that did not fit. */
  away: { events: readonly AwayEvent[]; leftOut: number }
}

export const awayCommands = {
  'away.dismiss': command('reads', z.undefined()),
}
