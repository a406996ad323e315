import { z } from 'zod'
import type { NetworkMode } from './confinement.ts'

/** The program behind a local client, as the kernel reports it. */
export const programSchema = z.object({
  executable: z.string(),
  /** For an interpreter, the script that it runs. */
  script: z.string().optional(),
})
export type Program = z.infer<typeof programSchema>

export const clientSchema = z.object({
  id: z.string(),
  /** The client's own claim. */
  name: z.string(),
  origin: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('local'), program: programSchema }),
    /** `via` is the redirect target's host, or "bearer token". */
    z.object({ kind: z.literal('remote'), via: z.string() }),
    /** A run reaches `folder` and no other allowed folder. */
    z.object({ kind: z.literal('run'), folder: z.string(), readOnly: z.boolean().optional() }),
    z.object({ kind: z.literal('browser'), program: programSchema }),
  ]),
  access: z.enum(['confined', 'full']),
  network: z.boolean(),
  /** With the network on, each connection is decided. A client that was stored without this key stays open. */
  byHost: z.boolean().default(false),
  /** The client whose access caps this one's. */
  parentId: z.string().optional(),
  /** Null until the user has paired it. */
  pairedAt: z.number().nullable(),
})
export type Client = z.infer<typeof clientSchema>

/** Full access includes the network. The client's own setting counts again when it is confined. */
export function hasNetwork({ access, network }: Client): boolean {
  return network || access === 'full'
}

const LEAST_FIRST: readonly NetworkMode[] = ['off', 'hosts', 'open']

export function networkOf({ access, network, byHost }: Client): NetworkMode {
  if (access === 'full') return 'open'
  if (!network) return 'off'
  return byHost ? 'hosts' : 'open'
}

export function reachesMore(one: NetworkMode, other: NetworkMode): boolean {
  return LEAST_FIRST.indexOf(one) > LEAST_FIRST.indexOf(other)
}

/** Enough of a client to name it in a request or an audit event. */
export type ClientRef = Pick<Client, 'id' | 'name'>

/** The other end of a Unix socket, as the kernel reports it. */
export interface Peer {
  pid: number
  uid: number
}
