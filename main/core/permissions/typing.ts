import type { Action } from '../../model/action.ts'
import type { Client } from '../../model/client.ts'
import type { Decision, Policy } from '../../model/decision.ts'
import { type Grant, type GrantTerms, SHORT_GRANT_MS } from '../../model/grant.ts'
import { UNCONFINED_WARNING } from './command.ts'
import { underFolderGrant } from './folder-grant.ts'
import type { Permission } from './permission.ts'

/** Typing into a terminal that is already open. */
export interface TypingAction {
  kind: 'typing'
  /** A message to an agent run is decided like typing. `terminalId` is then the run's id. */
  as?: 'run'
  terminalId: string
  confined: boolean
  /** The one folder that the terminal can write, if it was opened under a folder grant. */
  writesOnly: string | null
}

/** Whatever is typed into this terminal, or sent to this run. */
type TerminalScope = { kind: 'terminal'; terminalId: string }

declare module '../../model/action.ts' {
  interface PermissionKinds {
    typing: { action: TypingAction; scope: TerminalScope }
  }
}

export const typingPermission: Permission<'typing'> = {
  decide: decideTyping,
  describeGrant: {
    terminal: ({ terminalId }) =>
      `${terminalId.startsWith('run_') ? 'Send messages to' : 'Type anything into terminal'} ${terminalId}`,
  },
}

const WORDS = {
  terminal: {
    asks: 'Typing into this terminal needs a grant.',
    once: 'These keys only.',
    minutes: 'Whatever is typed into this terminal.',
  },
  run: {
    asks: 'Directing this run needs a grant.',
    once: 'This message only.',
    minutes: 'Any message to this run.',
  },
}

function decideTyping(
  { as, terminalId, confined, writesOnly }: TypingAction,
  policy: Policy,
  grants: readonly Grant[],
): Decision {
  if (!policy.strict && confined) return { verdict: 'allow', rule: 'confined, with Strict off' }
  if (!policy.strict && policy.access === 'full')
    return { verdict: 'allow', rule: 'full access, with Strict off' }
  const grant = grants.find(({ scope }) => scope.kind === 'terminal' && scope.terminalId === terminalId)
  if (grant) return { verdict: 'allow', rule: `grant for this ${as ?? 'terminal'}`, grantId: grant.id }
  // A terminal that can write other folders too is more than a folder grant covers.
  const granted = confined && writesOnly !== null ? underFolderGrant(writesOnly, policy, grants) : undefined
  const words = WORDS[as ?? 'terminal']
  return (
    granted ?? {
      verdict: 'ask',
      rule: words.asks,
      warning: confined ? undefined : UNCONFINED_WARNING,
      offers: [
        { choice: 'once', hint: words.once },
        {
          choice: 'minutes',
          grant: { scope: { kind: 'terminal', terminalId }, durationMs: SHORT_GRANT_MS },
          hint: words.minutes,
        },
      ],
    }
  )
}

/**
 * The request to open a terminal or run says that it covers what is typed there for a while, so the user's
 * answer brings this grant wherever typing would ask. A run directs its own workers without one.
 */
export function typingGrantFor(
  id: string,
  opening: Action,
  client: Client,
  policy: Policy,
): GrantTerms | null {
  if (opening.kind !== 'command' || (opening.confined && !policy.strict)) return null
  if (opening.as === 'run' && client.origin.kind === 'run') return null
  return { scope: { kind: 'terminal', terminalId: id }, durationMs: SHORT_GRANT_MS }
}
