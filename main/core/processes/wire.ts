// The frames between main and a keeper. native/keeper/orders.h and events.h say what the fields mean.
import { Failure } from '../../model/failure.ts'

export const ORDER = {
  spawn: 1,
  signal: 2,
  kill: 3,
  watch: 4,
  connect: 5,
  socket: 6,
  namespace: 7,
  hello: 8,
  holder: 9,
}
export const SPAWN = { terminal: 1, despiteLatch: 2, wrapped: 4 }
export const EVENT = { done: 1, failed: 2, exited: 3, ended: 4 }
export const STEP = { system: 0, folder: 1, program: 2, latch: 3, sandbox: 4 }
export const RESTRICTED = { scopes: 1, calls: 2 }
/** The values of ORDER.socket, in Linux's numbers. The last three are netlink sockets. */
export const SOCKET = {
  tcp4: 0x020100,
  tcp6: 0x0a0100,
  udp4: 0x020200,
  route: 0x100300,
  diagnosis: 0x100304,
  netfilter: 0x10030c,
}
export const EVENT_BYTES = 16

export type SocketKind = keyof typeof SOCKET

const HEADER_BYTES = 28
const LARGEST_ORDER = 4 << 20
const MOST_PASSED = 16

export interface KeeperOrder {
  kind: number
  target?: number
  value?: number
  descriptors?: readonly number[]
  folder?: string
  argv?: readonly string[]
  env?: Readonly<Record<string, string>>
}

export function encodeOrder(id: number, order: KeeperOrder): Buffer {
  const { kind, target = 0, value = 0, descriptors = [], folder = '', argv = [], env = {} } = order
  const strings = [folder, ...argv, ...Object.entries(env).map(([name, text]) => `${name}=${text}`)]
  if (strings.some((text) => text.includes('\0')))
    throw new Failure(
      'invalid_input',
      'A command, its folder and its environment cannot hold a NUL character.',
    )
  if (descriptors.length > MOST_PASSED)
    throw new Failure('too_large', `A process can be given at most ${MOST_PASSED} descriptors.`)
  const body = `${strings.join('\0')}\0`
  const length = HEADER_BYTES + Buffer.byteLength(body)
  if (length > LARGEST_ORDER)
    throw new Failure('too_large', 'The command is over 4 MB. Put it in a file, and run that.')

  const frame = Buffer.allocUnsafe(length)
  for (const [index, field] of [length, kind, id, target, value, descriptors.length, argv.length].entries())
    frame.writeUInt32LE(field, index * 4)
  frame.write(body, HEADER_BYTES)
  return frame
}
