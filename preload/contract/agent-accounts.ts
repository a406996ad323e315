// The commands that covered agents say they ran. Drawbridge has not checked any of it.

export interface AgentAccount {
  /** As in "Claude Code". */
  agent: string
  folder: string
  /** Oldest first. */
  commands: readonly { number: number; text: string; at: number }[]
}

export interface AgentAccountsState {
  /** The latest first. */
  agentAccounts: readonly AgentAccount[]
}
