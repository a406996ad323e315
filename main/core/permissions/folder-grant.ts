import type { Folder } from '../../model/confinement.ts'
import { NOT_COVERED } from '../../model/coverage.ts'
import type { Allow, Offer, Policy } from '../../model/decision.ts'
import { FOLDER_GRANT_MS, type Grant } from '../../model/grant.ts'
import { type HostGroup, hostGroups } from '../../model/registries.ts'
import type { AllowlistEntry } from '../../model/settings.ts'
import { abbreviateHome, folderOf, isInside } from '../host/paths.ts'

/** A folder grant is for a writable allowed folder, or for a folder inside one. */
export function canBeGranted(path: string, { folders }: Pick<Policy, 'folders'>): boolean {
  return folderOf(path, folders)?.access === 'write'
}

/** Allows what happens at `path` if a folder grant covers it and its folder is still allowed and writable. */
export function underFolderGrant(path: string, policy: Policy, grants: readonly Grant[]): Allow | undefined {
  const granted = grants.flatMap(({ id, scope }) => (scope.kind === 'folder' ? [{ id, scope }] : []))
  // The widest first, since a command can write only the folder of the grant that it runs under.
  for (const { id, scope } of granted.sort((a, b) => a.scope.path.length - b.scope.path.length)) {
    if (!isInside(path, scope.path) || !canBeGranted(scope.path, policy)) continue
    return {
      verdict: 'allow',
      rule: `folder grant for ${abbreviateHome(scope.path, policy.home)}`,
      grantId: id,
      writesOnly: scope.path,
    }
  }
  return undefined
}

/** @param repository The part of the folder that the call is in, if that is a repository. */
export function folderGrantOffers({ path }: Folder, repository: string | undefined, policy: Policy): Offer[] {
  const groups = policy.connections === 'hosts' ? hostGroups(policy.remotes[path] ?? []) : []
  const whole = offerOf('folder', path, groups, policy)
  return repository ? [offerOf('repository', repository, groups, policy), whole] : [whole]
}

function offerOf(
  choice: 'repository' | 'folder',
  path: string,
  groups: readonly HostGroup[],
  policy: Policy,
): Offer {
  const extras = groups.map(({ hosts: patterns, label, ...group }) => ({
    ...group,
    label: `With ${label.toLowerCase()}`,
    grant: { scope: { kind: 'hosts', patterns, folder: path } as const, durationMs: FOLDER_GRANT_MS },
  }))
  return {
    ...(extras.length > 0 && { extras }),
    choice,
    grant: { scope: { kind: 'folder', path }, durationMs: FOLDER_GRANT_MS },
    hint: `Writes and confined commands in ${abbreviateHome(path, policy.home)}, for ${FOLDER_GRANT_MS / 3_600_000} hours. ${NOT_COVERED}`,
  }
}

/** Adds a folder to the allowlist. Home and what lies above it are never one click away. */
export function allowFolderOffers(path: string, access: Folder['access'], policy: Policy): Offer[] {
  if (isInside(policy.home, path)) return []
  const value = abbreviateHome(path, policy.home)
  return [
    {
      choice: 'always',
      entries: [{ list: 'folders', value, access }],
      hint: `Adds ${value} to the allowlist, for every client to ${access}.`,
    },
  ]
}

export function entryOf({ path, access }: Folder): AllowlistEntry {
  return { list: 'folders', value: path, access }
}
