import { z } from 'zod'
import { query } from './command.ts'

export type ListenerState =
  | { kind: 'off' }
  /** `url` is the MCP endpoint on loopback. */
  | { kind: 'listening'; url: string }
  | { kind: 'failed'; cause: string }

export interface BearerView {
  clientId: string
  issuedAt: number
}

/** The only time that a bearer token is shown. */
export interface IssuedToken {
  clientId: string
  token: string
}

export interface RemoteState {
  remoteListener: ListenerState
  remoteBearers: readonly BearerView[]
}
export type RemoteTopics = Record<never, never>
export const remoteCommands = {
  /** Adds a confined remote client of that name. `client.unpair` revokes it. */
  'remote.issueToken': query<IssuedToken>()(z.strictObject({ name: z.string().trim().min(1).max(80) })),
  'remote.rotateToken': query<IssuedToken>()(z.strictObject({ clientId: z.string() })),
}
