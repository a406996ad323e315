// Opens connections to addresses that have been checked, with no further look-up.
import { connect, isIP, type LookupFunction, type Socket } from 'node:net'
import { readingInto } from './tunnel.ts'

const CONNECT_PATIENCE_MS = 30_000
/** How long one address may take before the next is tried. Node's default gives up on a distant server. */
const ATTEMPT_MS = 2000

/** With `into`, all that the server sends is written there, and the socket itself emits no data. */
export function dial(addresses: readonly string[], port: number, into?: Socket): Promise<Socket> {
  // IPv4 goes first, because a network whose IPv6 is broken drops packets in silence.
  const all = addresses
    .map((address) => ({ address, family: isIP(address) }))
    .sort((a, b) => a.family - b.family)
  const lookup: LookupFunction = (_name, _options, done) => done(null, all)
  const several = {
    host: 'checked',
    lookup,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: ATTEMPT_MS,
  }
  return new Promise((resolve, reject) => {
    if (all.length === 0) throw new Error('the name has no address')
    const socket: Socket = connect({
      ...(all.length === 1 ? { host: addresses[0] } : several),
      port,
      allowHalfOpen: true,
      noDelay: true,
      onread: into && readingInto(into, () => socket),
    })
    const timer = setTimeout(() => socket.destroy(new Error('it did not answer')), CONNECT_PATIENCE_MS)
    socket.on('error', (error) => {
      clearTimeout(timer)
      reject(error instanceof AggregateError ? error.errors[0] : error)
    })
    socket.once('connect', () => {
      clearTimeout(timer)
      resolve(socket)
    })
  })
}
