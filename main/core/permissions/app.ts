import { basename } from 'node:path'
import type { Decision, Offer, Policy } from '../../model/decision.ts'
import { type Grant, SHORT_GRANT_MS } from '../../model/grant.ts'
import { expandHome } from '../host/paths.ts'
import type { Permission } from './permission.ts'

/** `desktop` is a part of the desktop itself: a panel, a launcher, a notification daemon, a password prompt. */
export type Role = 'app' | 'terminal' | 'browser' | 'desktop' | 'drawbridge'

/** Seeing or controlling one app's window. */
export interface AppAction {
  kind: 'app'
  /** As the kernel reports it. An interpreter's is followed by its script. */
  executable: string
  role: Role
  /** A digest of the window and the steps. */
  call: string
  /** It sends no input. */
  looksOnly?: boolean
}

/** With `call`, only the call of that digest, whose steps the user saw. A task may give a file's name alone. */
type AppScope = { kind: 'app'; executable: string; call?: string; looksOnly?: true }

declare module '../../model/action.ts' {
  interface PermissionKinds {
    app: { action: AppAction; scope: AppScope }
  }
}

export const appPermission: Permission<'app'> = {
  decide: decideApp,
  describeGrant: { app: ({ executable, looksOnly }) => `${looksOnly ? 'Look at' : 'Control'} ${executable}` },
}

export const SINGLE_USE_MS = 5 * 60_000

const NEVER: Partial<Record<Role, string>> = {
  drawbridge: "Drawbridge's own windows are never a target. Only the user can work in them.",
  desktop:
    'Panels, launchers, notifications and other parts of the desktop are never a target. Use a window that gui_windows lists.',
}
const WARNINGS: Partial<Record<Role, string>> = {
  terminal:
    'This amounts to full access: whatever is typed into a terminal runs outside the sandbox, as you.',
  browser:
    'This amounts to full access: a browser reaches your files and every site that you are signed in to.',
}

export function canBeTarget(role: Role): boolean {
  return NEVER[role] === undefined
}

/** A task's card names an app before its windows are known, so it cannot warn that one amounts to full access. */
function coversInTask(scope: AppScope, { executable, role, looksOnly }: AppAction): boolean {
  const isNamed = scope.executable === executable || scope.executable === basename(executable)
  return isNamed && (looksOnly === true || (!scope.looksOnly && role === 'app'))
}

export function decideApp(action: AppAction, policy: Policy, grants: readonly Grant[]): Decision {
  const { executable, role, call } = action
  const never = NEVER[role]
  if (never) return { verdict: 'deny', rule: never }

  const value = policy.allowlist.apps.find((entry) => expandHome(entry, policy.home) === executable)
  if (value !== undefined && !policy.strict)
    return { verdict: 'allow', rule: `app rule "${value}"`, entries: [{ list: 'apps', value }] }

  const grant = grants.find(({ scope, singleUse, task }) => {
    if (scope.kind !== 'app') return false
    if (task) return coversInTask(scope, action)
    return scope.executable === executable && (singleUse ? scope.call === call : !policy.strict)
  })
  if (grant) return { verdict: 'allow', rule: `grant for ${executable}`, grantId: grant.id }

  const once: Offer = {
    choice: 'once',
    // Tied to the call, or other steps could get ahead of those that the user saw and spend it.
    grant: { scope: { kind: 'app', executable, call }, singleUse: true, durationMs: SINGLE_USE_MS },
    hint: 'These steps in this window, once, within 5 minutes.',
  }
  const lasting: Offer[] = [
    {
      choice: 'minutes',
      grant: { scope: { kind: 'app', executable }, durationMs: SHORT_GRANT_MS, lenient: true },
      hint: 'Any steps and screenshots, in every window of this app.',
    },
    {
      choice: 'always',
      entries: [{ list: 'apps', value: executable }],
      hint: 'Every window of this app, for every client, while Strict is off.',
    },
  ]
  return {
    verdict: 'ask',
    rule: policy.strict
      ? 'Under Strict approvals, each use of an app asks.'
      : 'This app is not on the allowlist.',
    warning: WARNINGS[role],
    offers: policy.strict ? [once] : [once, ...lasting],
  }
}
