// The lines of a task that let git fetch, push and sign.
import { join } from 'node:path'
import { namesIn, readSmallFile, sharedGitFolderOf } from '../../core/confinement/git-layout.ts'
import { parseConfig } from '../../core/confinement/held/git-config.ts'
import { credentialsFor, usableCredentials } from '../../model/credential.ts'
import type { Policy } from '../../model/decision.ts'
import { Failure } from '../../model/failure.ts'
import { parseGitRule, type RepositoryRight, repositoryAt } from '../../model/git-rule.ts'
import { hostOfAddress, isLocalName } from '../../model/host-pattern.ts'
import type { TaskLine } from '../../model/task.ts'

const MOST_REMOTES = 10
const NAME_THEM = 'Name each repository, as in "push example.com/acme/shop".'

/**
 * Each entry is a rule as the allowlist takes it, or `fetch` or `push` alone for the folder's remotes.
 * `hosts` are those that git could not reach by these lines alone.
 */
export function gitLines(
  entries: readonly string[],
  folder: string | undefined,
  policy: Policy,
): { lines: TaskLine[]; hosts: string[] } {
  const rights = new Map<string, RepositoryRight>()
  const give = (repository: string, right: RepositoryRight): void =>
    void rights.set(repository, rights.get(repository) === 'push' ? 'push' : right)
  const hosts: string[] = []
  let signs = false
  for (const entry of entries) {
    if (entry === 'fetch' || entry === 'push') {
      for (const { address, repository } of remotesOf(folder)) {
        give(repository, entry)
        hosts.push(...hostsNeededBy(address, policy))
      }
      continue
    }
    const rule = parseGitRule(entry)
    if ('problem' in rule) throw new Failure('invalid_input', `git: ${rule.problem}`)
    if (rule.right === 'sign') signs = true
    else give(rule.repository, rule.right)
  }
  const lines = [...rights].map(
    ([repository, right]): TaskLine => ({
      scope: { kind: 'repositories', repositories: [repository], right },
    }),
  )
  return { lines: signs ? [...lines, { scope: { kind: 'signing' } }] : lines, hosts }
}

/** Those of the folder's repository, or else of the repositories directly in the folder. */
function remotesOf(folder: string | undefined): { address: string; repository: string }[] {
  if (!folder) throw new Failure('invalid_input', `git: "fetch" and "push" need a folder. Or: ${NAME_THEM}`)
  const addresses =
    addressesIn(folder) ?? namesIn(folder).flatMap((name) => addressesIn(join(folder, name)) ?? [])
  const remotes = [...new Set(addresses)].flatMap((address) => {
    // An address with no colon is a local path, and a star would stand for many repositories.
    const repository = address.includes(':') && !address.includes('*') && repositoryAt(address)
    return repository ? [{ address, repository }] : []
  })
  if (remotes.length > MOST_REMOTES)
    throw new Failure('too_large', `git: ${folder} has over ${MOST_REMOTES} remotes. ${NAME_THEM}`)
  return remotes
}

/** Null if the folder is no repository. */
function addressesIn(project: string): string[] | null {
  const config = readSmallFile(join(sharedGitFolderOf(project)?.shared ?? join(project, '.git'), 'config'))
  if (!config) return null
  return [...(parseConfig(config) ?? [])].flatMap(([key, values]) =>
    /^remote\..*\.(push)?url$/.test(key) ? values.filter((value) => value !== null) : [],
  )
}

/** HTTPS without a credential is a plain connection, and SSH follows a name to a private address only by a grant. */
function hostsNeededBy(address: string, policy: Policy): string[] {
  const host = hostOfAddress(address)
  if (!host || host.startsWith('*') || policy.connections !== 'hosts') return []
  const url = /^https?:/i.test(address) && URL.parse(address)
  if (!url) return isLocalName(host.replace(/:\d+$/, '')) ? [host] : []
  const target = { host: url.hostname, port: Number(url.port) || (url.protocol === 'https:' ? 443 : 80) }
  return credentialsFor(usableCredentials(policy), target).length > 0 ? [] : [host]
}
