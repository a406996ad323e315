import { z } from 'zod'
import { query } from './command.ts'

/** Variables of the app's and the login shell's environment, by name only. */
export interface EnvironmentNames {
  /** The base, and those in `allowlist.env` that have a value. */
  passed: string[]
  unconfinedOnly: string[]
  withheld: string[]
}

export const confinementCommands = { 'environment.names': query<EnvironmentNames>()('reads', z.undefined()) }
