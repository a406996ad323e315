import { messageOf } from '../../model/failure.ts'
import type { StopReport } from '../../model/process.ts'

/** What the user must be told of a stop: what survived it, and why it is not verified. Empty if all have ended. */
export function doubtsAbout(stop: Promise<StopReport>): Promise<string[]> {
  return stop.then(
    ({ survivors, unverified }) => [
      ...survivors.map(({ name, pid }) => `${name} (${pid}) is still running.`),
      ...(unverified ? [unverified] : []),
    ],
    (error: unknown) => [messageOf(error)],
  )
}
