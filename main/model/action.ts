// What the gate decides on. A tool's plan is one of these actions, plus whatever its `run` needs.

import type { AppAction } from '../core/gate/rules/app.ts'
import type { SiteAction } from '../core/gate/rules/site.ts'
import type { Nature } from './confinement.ts'

/** Looks at or stops something that the client already has, such as its own job. */
export interface OwnAction {
  kind: 'own'
}

export interface Touch {
  /** A real path. */
  path: string
  access: 'read' | 'write'
  nature: Nature
  /** Whether the path itself is a folder, which is then what a rule would allow. */
  isFolder?: boolean
}

export interface FilesAction {
  kind: 'files'
  touches: readonly Touch[]
}

export interface CommandAction {
  kind: 'command'
  as: 'command' | 'job' | 'terminal' | 'run'
  command: string
  /** A real path. */
  cwd: string
  confined: boolean
  stdin?: string
}

/** Typing into a terminal that is already open. */
export interface TypingAction {
  kind: 'typing'
  /** A message to an agent run is decided like typing. `terminalId` is then the run's id. */
  as?: 'run'
  terminalId: string
  confined: boolean
  /** The one folder that the terminal can write, if it was opened under a folder grant. */
  writesOnly: string | null
}

export interface ServerToolAction {
  kind: 'server-tool'
  /** `<server>__<tool>` */
  tool: string
}

export type Action =
  OwnAction | FilesAction | CommandAction | TypingAction | ServerToolAction | SiteAction | AppAction
