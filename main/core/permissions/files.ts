import { dirname } from 'node:path'
import type { Nature } from '../../model/confinement.ts'
import type { Allow, Ask, Decision, Deny, Offer, Policy } from '../../model/decision.ts'
import { type Grant, type GrantScope, SHORT_GRANT_MS } from '../../model/grant.ts'
import type { ListItem } from '../../model/request.ts'
import { abbreviateHome, folderOf, isInside } from '../host/paths.ts'
import { allowFolderOffers, entryOf, folderGrantOffers, underFolderGrant } from './folder-grant.ts'
import type { Permission } from './permission.ts'

export interface Touch {
  /** A real path. */
  path: string
  access: 'read' | 'write'
  nature: Nature
  /** Whether the path itself is a folder, which is then what a rule would allow. */
  isFolder?: boolean
  /** For a write, the repository that the path is in, if that is less than its allowed folder. */
  repository?: string
}

export interface FilesAction {
  kind: 'files'
  touches: readonly Touch[]
}

type FilesScope =
  /** Write and run confined commands in this folder. */
  | { kind: 'folder'; path: string }
  /** These paths, and all that is below those of them that are in `folders`. */
  | { kind: 'paths'; paths: readonly string[]; folders: readonly string[]; access: 'read' | 'write' }

declare module '../../model/action.ts' {
  interface PermissionKinds {
    files: { action: FilesAction; scope: FilesScope }
  }
}

export const filesPermission: Permission<'files'> = {
  decide: decideFiles,
  mayPhoneAllow: ({ touches }, policy) =>
    touches.every((touch) => {
      const verdict = decideTouch(touch, policy, [])
      return verdict.verdict === 'allow' || (verdict.verdict === 'ask' && verdict.cause === 'strict')
    }),
  describeGrant: {
    folder: ({ path }) => `Write and run confined commands in ${path}`,
    paths: ({ paths, folders, access }) =>
      `${access === 'write' ? 'Read and write' : 'Read'} ${paths.map((path) => (folders.includes(path) ? `all of ${path}` : path)).join(', ')}`,
  },
}

/** Why a path needs the user, gravest first. */
const CAUSES = ['credentials', 'executes-later', 'outside', 'read-only', 'strict'] as const
type Doubt = { verdict: 'ask'; cause: (typeof CAUSES)[number]; touch: Touch }

const WARNINGS: Partial<Record<Doubt['cause'], string>> = {
  credentials: 'holds credentials',
  'executes-later': 'executes later',
  outside: 'outside the allowed folders',
  'read-only': 'in a read-only folder',
}
/** A summary with a longer path may be shortened where it is shown. */
const LONGEST_PATH_IN_SUMMARY = 200

const ONCE: Offer = { choice: 'once', hint: 'This call only.' }

function decideFiles({ touches }: FilesAction, policy: Policy, grants: readonly Grant[]): Decision {
  const verdicts = touches.map((touch) => decideTouch(touch, policy, grants))
  const denial = verdicts.find((one) => one.verdict === 'deny')
  if (denial) return denial
  const doubts = verdicts
    .filter((one) => one.verdict === 'ask')
    .sort((a, b) => CAUSES.indexOf(a.cause) - CAUSES.indexOf(b.cause))
  if (doubts[0]) return { ...ask(doubts[0], doubts, policy), paths: listPaths(touches, policy) }
  const allows = verdicts.filter((one) => one.verdict === 'allow')
  return {
    verdict: 'allow',
    rule: [...new Set(allows.map(({ rule }) => rule))].join('; '),
    entries: allows.flatMap(({ entries }) => entries ?? []),
    grantId: allows.find(({ grantId }) => grantId)?.grantId,
  }
}

/** Each path once, with its gravest cause, and the gravest paths first. */
export function doubtfulFirst(
  touches: readonly Touch[],
  policy: Policy,
): Map<string, Doubt['cause'] | undefined> {
  const causes = touches.map((touch) => {
    const verdict = decideTouch(touch, policy, [])
    const cause = verdict.verdict === 'ask' ? verdict.cause : undefined
    return { path: touch.path, cause, rank: cause ? CAUSES.indexOf(cause) : CAUSES.length }
  })
  const ordered = new Map<string, Doubt['cause'] | undefined>()
  for (const { path, cause } of causes.sort((a, b) => a.rank - b.rank))
    if (!ordered.has(path)) ordered.set(path, cause)
  return ordered
}

function listPaths(touches: readonly Touch[], policy: Policy): ListItem[] | undefined {
  if (touches.length === 1 && touches.every(({ path }) => path.length <= LONGEST_PATH_IN_SUMMARY))
    return undefined
  return [...doubtfulFirst(touches, policy)].map(([path, cause]) => ({
    text: abbreviateHome(path, policy.home),
    warning: cause && WARNINGS[cause],
  }))
}

/** A grant for a file does not cover a folder that later takes the file's name. */
function coversTouch(scope: GrantScope, { path, access, isFolder }: Touch): boolean {
  if (scope.kind !== 'paths' || (access === 'write' && scope.access === 'read')) return false
  return scope.folders.some((folder) => isInside(path, folder)) || (!isFolder && scope.paths.includes(path))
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
  const grant = grants.find(({ scope }) => coversTouch(scope, touch))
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
    const isOneRepository = doubts.every((doubt) => doubt.touch.repository === touch.repository)
    return {
      verdict: 'ask',
      rule: 'Strict approvals are on.',
      offers: [ONCE, ...folderGrantOffers(folder, isOneRepository ? touch.repository : undefined, policy)],
    }
  }
  const access = doubts.some((doubt) => doubt.touch.access === 'write') ? 'write' : 'read'
  const toAllow = folder?.path ?? (touch.isFolder ? touch.path : dirname(touch.path))
  const always = paths.every((path) => isInside(path, toAllow))
    ? allowFolderOffers(toAllow, access, policy)
    : []
  const rule = folder
    ? `${shown} is in a folder that is allowed for reading only.`
    : `${shown} is outside the allowed folders.`
  return { verdict: 'ask', rule, offers: [ONCE, pathGrantOffer(doubts, access, policy), ...always] }
}

function pathGrantOffer(doubts: readonly Doubt[], access: Touch['access'], { home }: Policy): Offer {
  // One grant has one access, so a path that is only read is left out of a grant to write.
  const touches = doubts.map(({ touch }) => touch).filter((touch) => touch.access === access)
  const paths = touches.map(({ path }) => path)
  const folders = touches.filter(({ isFolder }) => isFolder).map(({ path }) => path)
  const what = paths.length === 1 ? abbreviateHome(paths[0] ?? '', home) : `these ${paths.length} paths`
  const below = folders.length === 0 ? '' : `, and all that is below ${paths.length === 1 ? 'it' : 'them'}`
  return {
    choice: 'minutes',
    grant: { scope: { kind: 'paths', paths, folders, access }, durationMs: SHORT_GRANT_MS },
    hint: `This client may ${access === 'write' ? 'read and write' : 'read'} ${what}${below}.`,
  }
}
