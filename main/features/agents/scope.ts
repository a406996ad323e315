// A run's scope: what was asked for, cut down to what its starter has.

import { DEFAULT_MINUTES, DEFAULT_WORKERS, type Scope } from '../../model/run.ts'
import type { Agent } from './catalog.ts'

export interface ScopeLimit {
  /** Whether the starter, and every client above it, has the network. */
  network: boolean
  /** Whether a run must have its connections decided, because its starter's are. */
  mustBeByHost: boolean
  /** The same, for a run that is new. */
  startsByHost: boolean
  /** For a worker. */
  lead?: Scope
}

export function scopeFor(
  wanted: Partial<Scope>,
  agent: Pick<Agent, 'internet' | 'ports'>,
  { network, mustBeByHost, startsByHost, lead }: ScopeLimit,
): Scope {
  const ports = [...new Set(wanted.ports ?? agent.ports)]
  return {
    readOnly: wanted.readOnly === true || lead?.readOnly === true,
    internet: network && (wanted.internet ?? agent.internet) && (lead?.internet ?? true),
    byHost: mustBeByHost || (wanted.byHost ?? startsByHost),
    ports: ports.filter((port) => network && (lead?.ports.includes(port) ?? true)),
    workers: lead ? 0 : (wanted.workers ?? DEFAULT_WORKERS),
    minutes: wanted.minutes ?? lead?.minutes ?? DEFAULT_MINUTES,
  }
}

export function describeNetwork({ internet, byHost, ports }: Scope): string {
  const local = ports.length > 0 && `local ${ports.length > 1 ? 'ports' : 'port'} ${ports.join(', ')}`
  return (
    [internet && (byHost ? 'internet by host' : 'internet'), local].filter(Boolean).join(' and ') || 'none'
  )
}
