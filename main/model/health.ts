// What the app tells the user about itself.

export interface Check {
  id: string
  title: string
  /** A warning or failure is a banner on every page; `info` is for something optional that is missing. */
  state: 'ok' | 'info' | 'warning' | 'failed'
  detail: string
  /** How to mend it. */
  mend?: string
}

export interface Notice {
  id: string
  tone: 'info' | 'warning' | 'failure'
  title: string
  lines: readonly string[]
  /** The label of its button, such as "Undo". */
  action?: string
  at: number
}
