// Everything that passes between main and the window: state down, commands up.
import type { z } from 'zod'
import { type ActivityState, type ActivityTopics, activityCommands } from './activity.ts'
import { type AgentsState, type AgentsTopics, agentsCommands } from './agents.ts'
import { type AuditState, type AuditTopics, auditCommands } from './audit.ts'
import { type BrowserState, type BrowserTopics, browserCommands } from './browser.ts'
import { type CheckpointsState, type CheckpointsTopics, checkpointsCommands } from './checkpoints.ts'
import { type ConfinementState, type ConfinementTopics, confinementCommands } from './confinement.ts'
import { type ControlState, controlCommands } from './control.ts'
import { type FilesState, type FilesTopics, filesCommands } from './files.ts'
import { type OnboardingState, type OnboardingTopics, onboardingCommands } from './onboarding.ts'
import { type RemoteState, type RemoteTopics, remoteCommands } from './remote.ts'
import { type ServersState, type ServersTopics, serversCommands } from './servers.ts'

/** Sent whole once, then a slice at a time as each changes. */
export type State = ControlState &
  ActivityState &
  AgentsState &
  AuditState &
  BrowserState &
  CheckpointsState &
  ConfinementState &
  FilesState &
  OnboardingState &
  RemoteState &
  ServersState

/** Streams that are not state, such as a terminal's output. */
export type Topics = { 'window.show': { page: string } } & ActivityTopics &
  AgentsTopics &
  AuditTopics &
  BrowserTopics &
  CheckpointsTopics &
  ConfinementTopics &
  FilesTopics &
  OnboardingTopics &
  RemoteTopics &
  ServersTopics

export const commands = {
  ...controlCommands,
  ...activityCommands,
  ...agentsCommands,
  ...auditCommands,
  ...browserCommands,
  ...checkpointsCommands,
  ...confinementCommands,
  ...filesCommands,
  ...onboardingCommands,
  ...remoteCommands,
  ...serversCommands,
}

export type CommandName = keyof typeof commands
export type InputOf<Name extends CommandName> = z.input<(typeof commands)[Name]['input']>
export type ParsedInputOf<Name extends CommandName> = z.output<(typeof commands)[Name]['input']>
export type OutputOf<Name extends CommandName> = NonNullable<(typeof commands)[Name]['output']>[0]

export type Reply<Output> = { ok: true; value: Output } | { ok: false; code: string; message: string }

/** Updates are numbered from the snapshot on. After a gap, take a new snapshot. */
export interface Snapshot {
  sequence: number
  state: State
}

export type WindowEvent =
  | { kind: 'state'; sequence: number; changes: Partial<State> }
  | { [Topic in keyof Topics]: { kind: 'topic'; topic: Topic; payload: Topics[Topic] } }[keyof Topics]

/** `window.drawbridge` */
export interface DrawbridgeApi {
  snapshot(): Promise<Snapshot>
  send<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<Reply<OutputOf<Name>>>
  listen(listener: (event: WindowEvent) => void): () => void
}
