import { dirname } from 'node:path'
import { abbreviateHome, isInside } from '../../paths.ts'
import { folderOf } from '../../settings/folders.ts'
import type { FilesAction, Touch } from '../action.ts'
import type { Allow, Ask, Decision, Deny, Offer, Policy } from '../decision.ts'
import { type Grant, SHORT_GRANT_MS } from '../grant.ts'
import { allowFolderOffers, entryOf, folderGrantOffer, underFolderGrant } from './folder-grant.ts'

/** Why a path needs the user, gravest first. */
const CAUSES = ['credentials', 'executes-later', 'outside', 'read-only', 'strict'] as const
type Doubt = { verdict: 'ask'; cause: (typeof CAUSES)[number]; touch: Touch }

const ONCE: Offer = { choice: 'once', hint: 'This call only.' }

export function decideFiles({ touches }: FilesAction, policy: Policy, grants: readonly Grant[]): Decision {
  const verdicts = touches.map((touch) => decideTouch(touch, policy, grants))
  const denial = verdicts.find((one) => one.verdict === 'deny')
  if (denial) return denial
  const doubts = verdicts
    .filter((one) => one.verdict === 'ask')
    .sort((a, b) => CAUSES.indexOf(a.cause) - CAUSES.indexOf(b.cause))
  if (doubts[0]) return ask(doubts[0], doubts, policy)
  const allows = verdicts.filter((one) => one.verdict === 'allow')
  return {
    verdict: 'allow',
    rule: [...new Set(allows.map(({ rule }) => rule))].join('; '),
    entries: allows.flatMap(({ entries }) => entries ?? []),
    grantId: allows.find(({ grantId }) => grantId)?.grantId,
  }
}

function decideTouch(touch: Touch, policy: Policy, grants: readonly Grant[]): Allow | Deny | Doubt {
  const { path, access, nature } = touch
  if (nature === 'own')
    return { verdict: 'deny', rule: `${path} is one of Drawbridge's own files, which no client may use.` }
  if (nature === 'hidden')
    return { verdict: 'deny', rule: `${path} is hidden from clients. If you need it, ask the user.` }
  if (nature === 'credentials' || (nature === 'executes-later' && access === 'write'))
    return { verdict: 'ask', cause: nature, touch }
  if (isInside(path, policy.tmp)) return { verdict: 'allow', rule: "the client's own /tmp" }

  const folder = folderOf(path, policy.folders)
  if (folder && (access === 'read' || folder.access === 'write')) {
    const where = `allowed folder ${abbreviateHome(folder.path, policy.home)}`
    const entries = [entryOf(folder)]
    if (access === 'read') return { verdict: 'allow', rule: where, entries }
    if (!policy.strict) return { verdict: 'allow', rule: `${where}, with Strict off`, entries }
    const granted = underFolderGrant(path, policy, grants)
    if (granted) return { ...granted, entries }
  }
  const grant = grants.find(
    ({ scope }) =>
      scope.kind === 'paths' &&
      (scope.access === 'write' || access === 'read') &&
      scope.paths.some((granted) => isInside(path, granted)),
  )
  if (grant)
    return { verdict: 'allow', rule: `grant for ${abbreviateHome(path, policy.home)}`, grantId: grant.id }
  return {
    verdict: 'ask',
    cause: !folder ? 'outside' : folder.access === 'read' ? 'read-only' : 'strict',
    touch,
  }
}

function ask({ cause, touch }: Doubt, doubts: readonly Doubt[], policy: Policy): Ask {
  const shown = abbreviateHome(touch.path, policy.home)
  if (cause === 'credentials') {
    return {
      verdict: 'ask',
      rule: `${shown} is outside the allowed folders.`,
      warning: 'This is where credentials are kept.',
      offers: [ONCE],
    }
  }
  if (cause === 'executes-later') {
    const warning = 'What is written here can run later, outside the sandbox, with all of your access.'
    return { verdict: 'ask', rule: `${shown} is a file that executes later.`, warning, offers: [ONCE] }
  }
  const folder = folderOf(touch.path, policy.folders)
  const paths = doubts.map((doubt) => doubt.touch.path)
  if (cause === 'strict' && folder) {
    return {
      verdict: 'ask',
      rule: 'Strict approvals are on.',
      offers: [ONCE, folderGrantOffer(folder, policy)],
    }
  }
  const access = doubts.some((doubt) => doubt.touch.access === 'write') ? 'write' : 'read'
  // One grant has one access, so a path that is only read is left out of a grant to write.
  const granted = doubts.filter((doubt) => doubt.touch.access === access).map((doubt) => doubt.touch.path)
  const forAWhile: Offer = {
    choice: 'minutes',
    grant: { scope: { kind: 'paths', paths: granted, access }, durationMs: SHORT_GRANT_MS },
    hint: `This client may ${access} ${granted.length === 1 ? abbreviateHome(granted[0] ?? '', policy.home) : `these ${granted.length} paths`}.`,
  }
  const toAllow = folder?.path ?? (touch.isFolder ? touch.path : dirname(touch.path))
  const always = paths.every((path) => isInside(path, toAllow))
    ? allowFolderOffers(toAllow, access, policy)
    : []
  const rule = folder
    ? `${shown} is in a folder that is allowed for reading only.`
    : `${shown} is outside the allowed folders.`
  return { verdict: 'ask', rule, offers: [ONCE, forAWhile, ...always] }
}
