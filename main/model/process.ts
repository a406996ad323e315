// How processes end.

export type Exit = { code: number; signal: null } | { code: null; signal: string }

export interface StopReport {
  /** How many processes were ended. */
  stopped: number
  /** What a look at the process table still found afterwards. */
  survivors: { pid: number; name: string }[]
  /** Present if an empty `survivors` would prove nothing: a sentence that says why. */
  unverified?: string
  /** Labels of unconfined commands that ran: their effects (containers, services) may continue. */
  unconfined: string[]
}
