// A run's scope: what was asked for, cut down to what its starter has.

import { DEFAULT_MINUTES, DEFAULT_WORKERS, type Scope } from '../../model/run.ts'
import type { Agent } from './catalog.ts'

export interface Ceiling {
  /** Whether the starter, and every client above it, has the network. */
  network: boolean
  /** For a worker. */
  lead?: Scope
}

export function scopeFor(
  wanted: Partial<Scope>,
  agent: Pick<Agent, 'internet' | 'ports'>,
  { network, lead }: Ceiling,
): Scope {
  const ports = [...new Set(wanted.ports ?? agent.ports)]
  return {
    readOnly: wanted.readOnly === true || lead?.readOnly === true,
    internet: network && (wanted.internet ?? agent.internet) && (lead?.internet ?? true),
    ports: ports.filter((port) => network && (lead?.ports.includes(port) ?? true)),
    workers: lead ? 0 : (wanted.workers ?? DEFAULT_WORKERS),
    minutes: wanted.minutes ?? lead?.minutes ?? DEFAULT_MINUTES,
  }
}

export function describeNetwork({ internet, ports }: Pick<Scope, 'internet' | 'ports'>): string {
  const local = ports.length > 0 && `local ${ports.length > 1 ? 'ports' : 'port'} ${ports.join(', ')}`
  return [internet && 'internet', local].filter(Boolean).join(' and ') || 'none'
}
