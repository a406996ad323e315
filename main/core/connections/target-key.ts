import { asLocalhost } from '../../model/host-pattern.ts'
import type { Target } from '../network/network.ts'

/** The same for all connections of one command to one host and port. */
export function keyOf({ owner, host, port, command }: Target): string {
  return JSON.stringify([owner, asLocalhost(host), port, command])
}
