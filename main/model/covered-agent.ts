// What an agent's profile adds to a run of `drawbridge run`. A command without a profile runs without any of it.
import type { Client } from './client.ts'
import type { Mount } from './confinement.ts'

type Variables = Readonly<Record<string, string>>

/** What the user typed, and where. */
export interface TypedCommand {
  /** The program as it was typed, and its arguments. */
  argv: readonly string[]
  /** Where the program was found. */
  executable: string
  /** A real path. */
  folder: string
  /** All the variables of the user's terminal. They can hold keys, so none is stored or passed on unasked. */
  env: Variables
}

/** What the run's request must show and grant. It is plain data, and holds no secret. */
export interface AgentNeeds {
  /** As in "Claude Code". */
  title: string
  /** Patterns of the hosts that it reaches without a credential. */
  hosts: readonly string[]
  /** The ports of this machine on which its models listen. */
  ports: readonly number[]
  /** Each is lent to the run, which can then use it on those hosts. If `isReadable`, the run holds the value itself. */
  credentials: readonly { label: string; hosts: readonly string[]; isReadable: boolean }[]
  /** Further lines of the request, as a label and a text. */
  rows: readonly (readonly [label: string, text: string])[]
  warnings: readonly string[]
}

export interface CoveredRun {
  /** It is registered already, and its id owns the sandbox. */
  client: Client
  /** The command by which a process in the sandbox reaches Drawbridge's tools. */
  relay: { command: string; args: readonly string[] }
}

export interface AgentSetup {
  /** Added to the sandbox's. */
  mounts: readonly Mount[]
  /** Overrules the command's other variables. */
  env: Variables
  /** Takes the place of the arguments that follow the program. */
  args: readonly string[]
  /**
   * Due once the run's processes have ended, or have failed to start. It never rejects, and gives what the
   * terminal should still say, if anything.
   */
  finish(): Promise<string>
}

export interface CoveredAgent {
  needs: AgentNeeds
  /** Due after the user has approved `needs`, and before the sandbox is built. It lends the credentials. */
  setUp(run: CoveredRun): Promise<AgentSetup>
}

type Document = Record<string, unknown>

/** An agent's sign-in alone, for a run from the Agents page. */
export interface BrokeredSignIn {
  /** By a name such as `~/.codex/auth.json`, the text of each sign-in file with its placeholders. */
  files: ReadonlyMap<string, string>
  /** The placeholders for the variables that hold its keys. */
  variables: Variables
  withPlaceholders(settings: Document): Document
  /** Whether a run can still read a secret in its sign-in, or in these settings once they have their placeholders. */
  isReadable(settings: Document): boolean
  /** Gives the way to end the loans. */
  lend(owner: string, executable: string): () => void
}

export interface AgentSignIns {
  /**
   * Null if there is no profile of that name. It has no effects.
   * @param run `hasSettings` tells whether it gets the user's settings, with the keys and addresses in them.
   */
  signInOf(
    profile: string,
    run: { folder: string; env: Variables; hasSettings: boolean },
  ): BrokeredSignIn | null
}

export interface AgentProfiles {
  /** Null if no profile is for that program. It has no effects. */
  find(command: TypedCommand): Promise<CoveredAgent | null>
}
