// The only way to start a process, other than a desktop app (release.ts). Everything here goes through the keepers.

import type { Socket } from 'node:net'
import type { Signal } from '../../lib/signal.ts'
import type { Confinement } from '../../model/confinement.ts'
import type { Failure } from '../../model/failure.ts'
import type { Exit, StopReport } from '../../model/process.ts'
import type { Writer } from './writers.ts'

/** Owns the app's own helpers, such as git. They run unconfined, and also while Drawbridge is disabled. */
export const APP_OWNER = 'drawbridge'

/** A pipe to main, /dev/null, or a descriptor of main's, which stays the caller's to close. */
export type Stdio = 'pipe' | 'ignore' | number

export interface SpawnOrder {
  /** A client's id, a server's, or APP_OWNER. An owner's processes are stopped together. */
  owner: string
  /** Null runs it unconfined. */
  confinement: Confinement | null
  /** argv[0] is looked up on the child's PATH. */
  argv: readonly string[]
  cwd: string
  /** Added to the base environment. */
  env?: Readonly<Record<string, string>>
  /** Descriptors 0, 1, 2, and any more. */
  stdio: readonly [Stdio, Stdio, Stdio, ...Stdio[]]
  /** Makes descriptor 0 the controlling terminal. */
  terminal?: boolean
  /** What the kill switch's report calls it. */
  label: string
  /** Has the timeline keep a state before it starts, and put what changes while it lives under this title. */
  writes?: Pick<Writer, 'kind' | 'title'>
  /** Receives what descriptors 1 and 2 print, in place of `pipes`. `bytes` is reused after the call. */
  onOutput?: (descriptor: 1 | 2, bytes: Uint8Array) => void
}

export interface Child {
  /** Main's end of each 'pipe', by descriptor. */
  pipes: readonly (Socket | null)[]
  /** The first process has exited, and `onOutput` has had all that it printed. */
  exited: Promise<Exit>
  /** Every descendant has ended too, however it detached. With none left behind, it settles before `exited`. */
  ended: Promise<void>
  /** Signals the first process's group. */
  signal(name: NodeJS.Signals): void
  /** Ends it and every descendant. False if, after some seconds, they have not all been seen to end. */
  kill(): Promise<boolean>
  /** Present if `ended` does not vouch for every descendant: a sentence that says why. */
  unverified?: string
  /** Sentences on the changes to git's config and hooks that have come to be held since it started, or null. */
  heldNote?(): string | null
}

export interface Processes {
  /** Throws a Failure that names the cause: a missing cwd or program, no sandbox, the kill switch. */
  spawn(order: SpawnOrder): Promise<Child>
  /** Runs one of the app's own helpers to its end, and kills what it leaves behind. */
  capture(
    argv: readonly string[],
    options: {
      cwd: string
      env?: Record<string, string>
      input?: string | Uint8Array
      signal?: AbortSignal
      /** Of standard output, 64 MB unless given. More is a `too_large` Failure. */
      maxBytes?: number
      /** Descriptors of main's, which the helper gets as 3 and up. */
      descriptors?: readonly number[]
    },
  ): Promise<{ exit: Exit; stdout: Buffer; stderr: string }>
  /** Connects to a loopback port as the processes of that sandbox see it. */
  connectInside(owner: string, confinement: Confinement | null, port: number): Promise<Socket>
  /** Who owns a process, by the kernel's account of its ancestors. Null if Drawbridge did not start it. */
  ownerOf(pid: number): string | null
  stopOwner(owner: string): Promise<StopReport>
  /** Ends the matching sandboxes with all that runs in them, and gives the owners of those that were busy. */
  endSandboxes(isOutdated: (confinement: Confinement, owner: string) => boolean): string[]
  /** Stops every owner's processes. */
  stopAll(): Promise<StopReport>
  /** Whether an unconfined process other than the app's helpers is alive. */
  hasUnconfined(): boolean
  /** The environment that a child starts from, with the login shell's PATH. */
  environment(): Promise<Readonly<Record<string, string>>>
  /**
   * The user's variables for a proxy and for certificate authorities, as in `https_proxy` and `SSL_CERT_FILE`.
   * A proxy's address may hold a password, so these are for Drawbridge's own connections, and never for a sandbox.
   */
  companyNetwork(): Promise<Readonly<Record<string, string>>>
  /** The user's values of these variables, as their login shell has them. They are for the app's helpers. */
  userVariables(names: readonly string[]): Promise<Readonly<Record<string, string>>>
  /** Fires with the owner when one of its sandboxes has gone. */
  sandboxEnded: Signal<string>
  /** Ends every process, and refuses to start another. */
  close(reason?: Failure): Promise<void>
}
