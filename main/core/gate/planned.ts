import { randomUUID } from 'node:crypto'
import { digest } from '../../lib/digest.ts'
import type { Action } from '../../model/action.ts'
import type { Client } from '../../model/client.ts'
import type { Policy } from '../../model/decision.ts'
import type { Block } from '../../model/request.ts'
import type { AuditEntry } from '../audit/entry.ts'

/** A frozen plan, with what is needed to ask about it and to record it. */
export interface Planned {
  client: Client
  policy: Policy
  tool: string
  plan: Action
  summary: string
  /** For a further step of a running call, the id of that call's event. */
  partOf?: number
  preview(): Block[] | Promise<Block[]>
  /** Whether it is the call of a tool that does not declare itself read-only. */
  mayWrite?: boolean
  previewMayChange?: boolean
  isOutdated?(): boolean
  recorded(): unknown
}

export interface Acted {
  planned: Planned
  /** The event of its result, or of the exit of what it left running. */
  ending: AuditEntry
}

/** The hash is logged, and must give no way to guess a password that the log leaves out of the plan. */
const SALT = randomUUID()

export function hashOf({ tool, plan }: Planned): string {
  return digest([SALT, tool, plan])
}

export function deepFreeze<T>(value: T): T {
  if (value !== null && typeof value === 'object' && !Object.isFrozen(value)) {
    for (const item of Object.values(Object.freeze(value))) deepFreeze(item)
  }
  return value
}
