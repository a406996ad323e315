// What main and the proxy ask of each other. The proxy parses what agents send, so main checks all that it says.
import { isIP } from 'node:net'
import { z } from 'zod'
import type { Confinement } from '../../model/confinement.ts'
import { SOCKET, type SocketKind } from '../processes/wire.ts'
import { normalHost } from './addresses.ts'
import { MOST_ADDRESSES } from './constants.ts'
import { INTERCEPTION_CALLS } from './interception.ts'

const id = z.int().nonnegative()
const port = z.int().min(1).max(65535)
export const portsSchema = z.array(port)
const target = { sandbox: id, host: z.string().refine((host) => normalHost(host) === host), port }
/** The inode of the socket inside the sandbox, by which its keeper finds the command. 0 if it is unknown. */
const inode = z.int().min(0).max(0xffffffff)

const questionSchema = z.object({
  ...target,
  inode,
  /** Null while a name has not been looked up. */
  addresses: z
    .array(z.string().refine((address) => isIP(address) && normalHost(address) === address))
    .max(MOST_ADDRESSES)
    .nullable(),
  /** Whether the owner's own server is what listens on this port of the machine's loopback. */
  isOwnPort: z.boolean(),
})

const reportSchema = z.array(
  z.object({
    ...target,
    id,
    inode,
    command: z.string().nullable(),
    openedAt: z.number(),
    sent: id,
    received: id,
    hasEnded: z.boolean(),
  }),
)

const failureSchema = z.object({
  ...target,
  command: z.string().nullable(),
  cause: z.enum(['unreachable', 'limit']),
  reason: z.string().max(1000),
})

const socketOrderSchema = z.union([
  z.object({ sandbox: id, kind: z.enum(Object.keys(SOCKET) as SocketKind[]) }),
  z.object({ sandbox: id, kind: z.literal('connected'), port }),
])

const call = <Name extends string, Schema extends z.ZodType>(name: Name, schema: Schema) =>
  z.object({ t: z.literal('q'), i: z.string().max(64).optional(), m: z.literal(name), a: z.tuple([schema]) })

/** All that the proxy may send, as lib/rpc.ts wraps it: a call of one of MainCalls, or an answer. */
export const fromProxySchema = z.discriminatedUnion('t', [
  z.discriminatedUnion('m', [
    call('decide', questionSchema),
    call('openSocket', socketOrderSchema),
    call('report', reportSchema),
    call('fail', failureSchema),
    call('log', z.string()),
    // A sandbox chooses much of these, so a wrong argument fails its own call, and does not end the proxy.
    z.object({
      t: z.literal('q'),
      i: z.string().max(64).optional(),
      m: z.enum(INTERCEPTION_CALLS),
      a: z.array(z.unknown()),
    }),
  ]),
  z.object({ t: z.literal('s'), i: z.string() }),
])

export type Question = z.infer<typeof questionSchema>
export type Report = z.infer<typeof reportSchema>
export type ProxyFailure = z.infer<typeof failureSchema>
export type SocketOrder = z.infer<typeof socketOrderSchema>

export interface Permission {
  /** Those of the question's addresses that may be tried. */
  addresses: string[]
  isMachine: boolean
  reuseMs: number
  isIntercepted: boolean
  command: string | null
  /** Whether no other command runs in the sandbox, so that a connection which reuses this is that command's too. */
  isOnlyCommand: boolean
}

export type Answer = Permission | { refusal: string }

export interface MainCalls {
  decide(question: Question): Promise<Answer>
  /** Has the sandbox's keeper make a socket, and gives its serial number among those passed to this proxy. */
  openSocket(order: SocketOrder): Promise<number>
  report(connections: Report): void
  fail(failure: ProxyFailure): Promise<void>
  log(text: string): void
}

export interface ProxySetup {
  native: string
  /** Its connections' ids follow this one, so that none is used twice after a restart. */
  lastId: number
  /** Where the proxy accepts the one connection over which main passes sockets. Null where none are passed. */
  socketFolder: string | null
  /** The user's variables for a company's proxy and certificate authorities. */
  variables: Readonly<Record<string, string>>
}

export type Entrance =
  | ({ kind: 'transparent' } & Pick<
      Confinement,
      'privatePorts' | 'machinePorts' | 'seesOwnersPorts' | 'proxyPort'
    >)
  /** Port 0 takes any that is free. */
  | { kind: 'explicit'; port: number; password: string }

export interface ProxyCalls {
  start(setup: ProxySetup): Promise<void>
  /** Gives the port on which it listens for that sandbox. */
  attach(sandbox: { id: number; owner: string; entrance: Entrance }): Promise<number>
  detach(sandbox: number): void
  /**
   * Brings these sandboxes' ports and the machine's into step. A command is about to start in `starting`.
   * Gives the machine's ports, or null if one of the sandboxes listens on a port of its own.
   */
  syncPorts(order: {
    sandboxes: number[]
    reserved: number[]
    starting: number | null
  }): Promise<number[] | null>
  listeningPorts(sandbox: number): Promise<number[]>
  /** Leads a port of the machine's loopback to `port` inside, and gives it. A `machinePort` of 0 takes any that is free. */
  openPort(order: { sandbox: number; port: number; machinePort: number }): Promise<number>
  closePort(order: { sandbox: number; machinePort: number }): void
  /** Ends every permission's reuse, and reports all connections before it answers. */
  forgetPermissions(): Promise<void>
  cut(connections: number[]): void
}
