// What a run may connect to: other machines if it has the internet, and of this one only the ports it was given.
import { hostAndPort, isLoopback } from '../../core/network/addresses.ts'
import type { ConnectionAttempt, ConnectionPolicy, Network } from '../../core/network/network.ts'
import type { Confinement } from '../../model/confinement.ts'
import type { Scope } from '../../model/run.ts'

const PROXY_PORT = 3128
/** A run's scope never changes, so this only bounds how long a name keeps its addresses. */
const REUSE_MS = 30_000

type RunNetwork = Pick<Confinement, 'network' | 'privatePorts' | 'machinePorts' | 'proxyPort'>

export interface RunConnections {
  network: Network
  owner: string
  scope: Pick<Scope, 'internet' | 'ports'>
  /** Decides which other machines it may reach. Without this, a run that has the internet reaches them all. */
  byHost?: ConnectionPolicy
  /** Whether a credential that was lent to the run is for that host, so that the proxy must read its requests. */
  isLent?(attempt: ConnectionAttempt): boolean
  execution: { defer(task: () => void): void }
  /** @param what Follows "Refused". */
  onRefusal(what: string): void
}

/** Decides the run's connections for as long as it lives, and gives the network of its sandbox. */
export function connectRun({
  network,
  owner,
  scope,
  execution,
  onRefusal,
  byHost,
  isLent,
}: RunConnections): RunNetwork {
  const { internet, ports } = scope
  if (!internet && ports.length === 0) return { network: 'off' }
  execution.defer(network.setPolicyOf(owner, policyOfRun(scope, byHost, isLent)))
  execution.defer(
    network.failed.on((failure) => {
      if (failure.owner !== owner || !['refused', 'forbidden'].includes(failure.cause)) return
      if (internet && byHost)
        return onRefusal(
          `to connect the run to ${hostAndPort(failure)} (${failure.reason.replace(/\.$/, '')})`,
        )
      const why = internet ? 'which is this machine or link-local' : 'as it was not given the internet'
      onRefusal(`to connect the run to ${hostAndPort(failure)}, ${why}`)
    }),
  )
  const proxy = internet && { proxyPort: portBeside(ports, PROXY_PORT) }
  return { network: 'hosts', privatePorts: true, machinePorts: ports, ...proxy }
}

export function policyOfRun(
  { internet, ports }: RunConnections['scope'],
  byHost?: ConnectionPolicy,
  isLent?: RunConnections['isLent'],
): ConnectionPolicy {
  return (attempt) => {
    const { host, port, resolved } = attempt
    const isMachine = resolved?.kind === 'machine'
    if (byHost && internet && !isMachine) return byHost(attempt)
    if (isMachine ? isLoopback(host) && ports.includes(port) : internet)
      return { isAllowed: true, reuseMs: REUSE_MS, ...(isLent?.(attempt) && { isIntercepted: true }) }
    const reason = isMachine
      ? `${hostAndPort(attempt)} is this machine. Ask the user to give the run that port.`
      : 'This run was not given the internet.'
    return { isAllowed: false, reason }
  }
}

/** The first port from `wanted` up that is not taken. */
export function portBeside(taken: readonly number[], wanted: number): number {
  return taken.includes(wanted) ? portBeside(taken, wanted + 1) : wanted
}
