// What main and the broker's thread say to each other. The thread has parsed and checked all that it passes on.
import type { PushFindings } from '../../model/push.ts'

export type GitService = 'git-upload-pack' | 'git-receive-pack'
export type SignatureFormat = 'ssh' | 'openpgp'

/** A repository as git named it. The host may be an alias in the user's ssh config. */
export interface SshTarget {
  user: string | null
  host: string
  port: number | null
  path: string
}

export interface SshRequest {
  /** Where git runs, as the sandbox says. */
  folder: string
  target: SshTarget
  service: GitService
  /** Whether git offers version 2 of its protocol. */
  isVersion2: boolean
}

/** What a commit or tag says of itself. A person is spelled `Name <address>`. */
export type Signable = { signer: string; message: string; signedAt: number } & (
  | { kind: 'commit'; author: string; tree: string; parents: string[] }
  | { kind: 'tag'; name: string; object: string }
)

export interface SignRequest {
  folder: string
  format: SignatureFormat
  bytes: Uint8Array
  signable: Signable
}

export interface Printed {
  code: number
  stdout: string
  stderr: string
}

/** The descriptors of a running ssh. The thread must close both. */
export interface SshPipes {
  input: number
  output: number
}

/** The first parameter is the number of a session, which is one connection from a sandbox. */
export interface BrokerMain {
  sign(session: number, request: SignRequest): Promise<Printed>
  verify(session: number, signature: string, bytes: Uint8Array): Promise<Printed>
  /** Has the fetch decided, and starts ssh. A push starts this way too, since the server lists its refs first. */
  connect(session: number, request: SshRequest): Promise<SshPipes>
  /** Starts git-upload-pack for the session's repository, for the judge of a push. */
  connectForJudge(session: number): Promise<SshPipes>
  permitPush(session: number, findings: PushFindings): Promise<void>
  /** Waits for the ssh of `connect` to end. */
  awaitSsh(session: number): Promise<Printed>
}

export interface SessionEnd {
  code: number
  /** Why the broker refused or broke off, or null. */
  refusal: string | null
  /** Bytes out of the sandbox and into it. */
  sent: number
  received: number
}

export interface BrokerThread {
  /** Takes over the socket, and settles when it is closed. */
  serve(session: number, socket: number, owner: string): Promise<SessionEnd>
  cut(session: number, reason: string): void
}
