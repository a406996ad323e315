// Everything that passes between main and the window: state down, commands up.
import type { z } from 'zod'
import { type ActivityState, activityCommands } from './activity.ts'
import type { AgentAccountsState } from './agent-accounts.ts'
import { type AgentHomesState, agentHomesCommands } from './agent-homes.ts'
import { type AgentsState, agentsCommands } from './agents.ts'
import { type AuditState, auditCommands } from './audit.ts'
import { type AwayState, awayCommands } from './away.ts'
import { browserCommands } from './browser.ts'
import { confinementCommands } from './confinement.ts'
import { type ControlState, controlCommands } from './control.ts'
import { type CredentialsState, credentialsCommands } from './credentials.ts'
import { filesCommands } from './files.ts'
import { type HeldState, heldCommands } from './held.ts'
import { type LimitsState, limitsCommands } from './limits.ts'
import { type NetworkState, networkCommands } from './network.ts'
import { type OnboardingState, onboardingCommands } from './onboarding.ts'
import { type PhonesState, phonesCommands } from './phones.ts'
import { type RemoteState, remoteCommands } from './remote.ts'
import { type TerminalRunsState, terminalRunCommands } from './run.ts'
import { type SelfTestState, selfTestCommands } from './self-test.ts'
import { type ServersState, serversCommands } from './servers.ts'
import { type TasksState, tasksCommands } from './tasks.ts'
import { type TimelineState, timelineCommands } from './timeline.ts'

/** Sent whole once, then a slice at a time as each changes. */
export type State = ControlState &
  ActivityState &
  AgentsState &
  AgentAccountsState &
  AgentHomesState &
  AuditState &
  AwayState &
  TimelineState &
  HeldState &
  CredentialsState &
  LimitsState &
  NetworkState &
  OnboardingState &
  PhonesState &
  RemoteState &
  TerminalRunsState &
  SelfTestState &
  TasksState &
  ServersState

export const commands = {
  ...controlCommands,
  ...activityCommands,
  ...agentsCommands,
  ...agentHomesCommands,
  ...auditCommands,
  ...awayCommands,
  ...browserCommands,
  ...timelineCommands,
  ...confinementCommands,
  ...credentialsCommands,
  ...filesCommands,
  ...heldCommands,
  ...limitsCommands,
  ...networkCommands,
  ...onboardingCommands,
  ...phonesCommands,
  ...remoteCommands,
  ...terminalRunCommands,
  ...selfTestCommands,
  ...serversCommands,
  ...tasksCommands,
}

export type CommandName = keyof typeof commands
/** The commands that dispatch records. Their handlers plan a change and leave running it to the gate. */
export type RecordedName = {
  [Name in CommandName]: (typeof commands)[Name] extends { effect: 'reads' } | { recordedElsewhere: true }
    ? never
    : Name
}[CommandName]
export type InputOf<Name extends CommandName> = z.input<(typeof commands)[Name]['input']>
export type ParsedInputOf<Name extends CommandName> = z.output<(typeof commands)[Name]['input']>
export type OutputOf<Name extends CommandName> = NonNullable<(typeof commands)[Name]['output']>[0]

export type Reply<Output> = { ok: true; value: Output } | { ok: false; code: string; message: string }

/** Updates are numbered from the snapshot on. After a gap, take a new snapshot. */
export interface Snapshot {
  sequence: number
  state: State
}

export interface WindowEvent {
  sequence: number
  changes: Partial<State>
}

/** `window.drawbridge` */
export interface DrawbridgeApi {
  snapshot(): Promise<Snapshot>
  send<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<Reply<OutputOf<Name>>>
  listen(listener: (event: WindowEvent) => void): () => void
}
