import type { PermissionKinds } from './action.ts'
import type { TaskMark } from './task.ts'

/** What a grant covers. */
export type GrantScope = PermissionKinds[keyof PermissionKinds]['scope']

export interface GrantTerms {
  scope: GrantScope
  durationMs: number
  /** Used up by the first call that it allows. */
  singleUse?: boolean
  /** Its first use shortens it to this long. */
  fromFirstUseMs?: number
  /** Strict would not have given it, so turning Strict on ends it. */
  lenient?: boolean
  /** The task that it is a line of. */
  task?: TaskMark
  /** Its folder is not on the allowlist for writing, and is open to this client only while the grant lasts. */
  ownsFolder?: boolean
}

export interface Grant extends GrantTerms {
  id: string
  clientId: string
  grantedAt: number
  expiresAt: number
}

export function ownFolderOf({ scope, ownsFolder }: GrantTerms): string | undefined {
  return ownsFolder && scope.kind === 'folder' ? scope.path : undefined
}

export const SHORT_GRANT_MS = 15 * 60_000
export const FOLDER_GRANT_MS = 4 * 3_600_000
