import { basename } from 'node:path'
import type { Decision, Offer, Policy } from '../../model/decision.ts'
import { type Grant, SHORT_GRANT_MS } from '../../model/grant.ts'
import { expandHome } from '../host/paths.ts'
import type { Permission } from './permission.ts'

/** `desktop` is a part of the desktop itself: a panel, a launcher, a notification daemon, a password prompt. */
export type Role = 'app' | 'terminal' | 'browser' | 'desktop' | 'drawbridge'

/** Seeing or controlling one app's window, or starting the app. */
export interface AppAction {
  kind: 'app'
  /** As the kernel reports it. An interpreter's is followed by its script. */
  executable: string
  role: Role
  /** A digest of the window and the steps. */
  call: string
  /** It sends no input. */
  looksOnly?: boolean
  /** It starts the app. With `more`, the command has arguments or starts another program, so it always asks. */
  launches?: 'itself' | 'more'
}

/**
 * With `call`, only the call of that digest, whose steps the user saw. A task may give a file's name alone.
 * Only with `launches` may the app be started.
 */
type AppScope = { kind: 'app'; executable: string; call?: string; looksOnly?: true; launches?: true }

declare module '../../model/action.ts' {
  interface PermissionKinds {
    app: { action: AppAction; scope: AppScope }
  }
}

export const appPermission: Permission<'app'> = {
  decide: decideApp,
  describeGrant: {
    app: ({ executable, call, looksOnly, launches }) => {
      if (launches) return `${call ? 'Start' : 'Start and control'} ${executable}`
      return `${looksOnly ? 'Look at' : 'Control'} ${executable}`
    },
  },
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
  return isNamed && (looksOnly === true || role === 'app')
}

export function decideApp(action: AppAction, policy: Policy, grants: readonly Grant[]): Decision {
  const { executable, role, call, looksOnly, launches } = action
  const never = NEVER[role]
  if (never) return { verdict: 'deny', rule: never }
  // A terminal or a browser runs code as it starts, from its profile and from what it had open.
  const alwaysAsks = launches === 'more' || (launches !== undefined && role !== 'app')

  const value = policy.allowlist.apps.find((entry) => expandHome(entry, policy.home) === executable)
  // An entry is for an app that the user has opened. Starting one takes a grant that says so.
  if (value !== undefined && !policy.strict && !launches)
    return { verdict: 'allow', rule: `app rule "${value}"`, entries: [{ list: 'apps', value }] }

  const grant = grants.find(({ scope, singleUse, task }) => {
    if (scope.kind !== 'app' || (scope.looksOnly && !looksOnly) || (launches && !scope.launches)) return false
    if (singleUse) return scope.executable === executable && scope.call === call
    if (alwaysAsks) return false
    return task ? coversInTask(scope, action) : scope.executable === executable && !policy.strict
  })
  if (grant) return { verdict: 'allow', rule: `grant for ${executable}`, grantId: grant.id }

  const reason = policy.strict
    ? 'Under Strict approvals, each use of an app asks.'
    : 'This app is not on the allowlist.'
  const offers = policy.strict || alwaysAsks ? [once(action)] : [once(action), ...lasting(action)]
  if (looksOnly) return { verdict: 'ask', rule: `${reason} This only looks, and sends no input.`, offers }
  if (!launches) return { verdict: 'ask', rule: reason, warning: WARNINGS[role], offers }
  return {
    verdict: 'ask',
    rule: alwaysAsks
      ? 'Starting a terminal, a browser, or a command that does more than open one app always asks.'
      : 'Starting an app asks, even if the app is on the allowlist.',
    warning: 'The app runs outside the sandbox, as you.',
    offers,
  }
}

function once({ executable, call, looksOnly, launches }: AppAction): Offer {
  const use = launches ? { launches: true as const } : looksOnly && { looksOnly }
  const what = launches ? 'This command' : looksOnly ? 'A look at this window' : 'These steps in this window'
  return {
    choice: 'once',
    // Tied to the call, or other steps could get ahead of those that the user saw and spend it.
    grant: { scope: { kind: 'app', executable, call, ...use }, singleUse: true, durationMs: SINGLE_USE_MS },
    hint: `${what}, once, within 5 minutes.`,
  }
}

function lasting({ executable, looksOnly, launches }: AppAction): Offer[] {
  const minutes: Offer = {
    choice: 'minutes',
    grant: {
      scope: {
        kind: 'app',
        executable,
        ...(looksOnly && { looksOnly }),
        ...(launches && { launches: true }),
      },
      durationMs: SHORT_GRANT_MS,
      lenient: true,
    },
    hint: looksOnly
      ? 'Looking at every window of this app, with no input.'
      : launches
        ? 'Starting this app, and any steps and looks in every window of it.'
        : 'Any steps and looks in every window of this app.',
  }
  // An entry of the allowlist allows more than a look, and does not allow a start.
  if (looksOnly || launches) return [minutes]
  const hint = 'Controlling this app while it is open, for every client, while Strict is off.'
  return [minutes, { choice: 'always', entries: [{ list: 'apps', value: executable }], hint }]
}
