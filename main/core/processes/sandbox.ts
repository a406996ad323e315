// What the keepers need of a system's way to confine.

import type { Confinement } from '../../model/confinement.ts'
import type { Failure } from '../../model/failure.ts'
import type { Child, SpawnOrder } from './processes.ts'
import type { SocketKind } from './wire.ts'

export interface Sandbox {
  /** Starts an inner keeper, which is inside unless there is a `wrapper`. */
  argv: readonly string[]
  /** Confines each command on its own: runs the keeper's program inside, with whatever arguments follow. */
  wrapper?: readonly string[]
  /** What that program reads from descriptor 4, so that no path shows in its argv. */
  input: Buffer | null
  /** Added to every command's environment. */
  env: Readonly<Record<string, string>>
  /** Overrules `env`, and is worked out anew for each command. */
  envOfCommand?(): Promise<Readonly<Record<string, string>>>
  /** The keeper has answered, with the RESTRICTED flags that it could apply. Throws if they will not do. */
  started(restrictions: number): void
  /** The program has given up, with these words. */
  failed(complaint: string): Failure
  /** Finishes the sandbox that is now running. No command starts in it before this has succeeded. */
  attach(running: RunningSandbox): Promise<void>
  /** Brings the protections up to date for a command in `cwd`. If it cannot, it ends the sandbox and throws. */
  prepare(cwd: string): Promise<void>
  /** Makes `tty` and its like find this terminal inside. Without that it works all the same. */
  nameTerminal(descriptor: number): Promise<void>
  /** Whether a folder that it shows has been removed or replaced, so that it shows what is no longer there. */
  isOutdated(): boolean
  /** Sets the size of each file system in memory that it can write. Absent where a sandbox has none. */
  limitMemoryFiles?(running: RunningSandbox, bytes: number): Promise<void>
  /** Starts a command with `start` and holds it to its owner's limits, or refuses it. */
  supervise?(order: SpawnOrder, start: () => Promise<{ child: Child; warden: number }>): Promise<LimitedChild>
  /** Starts a command with `start`. Its end is announced once its changes to git's config and hooks are dealt with. */
  holdChanges(order: SpawnOrder, start: () => Promise<Child>): Promise<Child>
  setBusy(isBusy: boolean): void
  close(): void
}

export interface LimitedChild extends Child {
  /** Sentences on a limit that it has met, and what to do. Some limits show only in its `output`. */
  limitNote?(output: string): string | null
  /** The limit at which it was stopped, as in "the memory limit of 2 GB". */
  stoppedByLimit?(): string | null
}

export interface RunningSandbox {
  /** The process above all of it. */
  readonly root: number
  /** Its last process has gone. */
  readonly ended: Promise<void>
  namespace(): Promise<number>
  /** A new socket in its network. */
  socket(kind: SocketKind): Promise<number>
  /** A socket that is connected to that port of its loopback. */
  connected(port: number): Promise<number>
  /** The warden of the command that has the socket with that inode open, or 0. */
  wardenHolding(inode: number): Promise<number>
  end(): Promise<void>
}

export type BuildSandbox = (owner: string, confinement: Confinement) => Promise<Sandbox>
