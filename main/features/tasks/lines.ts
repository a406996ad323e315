// From what a client asks for to the lines of its task's card.
import { isAbsolute, resolve } from 'node:path'
import { realOrSame } from '../../core/confinement/places.ts'
import { projectAround } from '../../core/files/project.ts'
import type { PlanContext } from '../../core/gate/tool.ts'
import { expandHome } from '../../core/host/paths.ts'
import { API_WARNING } from '../../core/permissions/credential.ts'
import { warningAboutSites } from '../../core/permissions/site.ts'
import { normalPattern } from '../../core/permissions/site-pattern.ts'
import { realFolder, startingFolder } from '../../core/settings/folders.ts'
import type { Places } from '../../model/confinement.ts'
import { credentialNamed, usableCredentials } from '../../model/credential.ts'
import type { Policy } from '../../model/decision.ts'
import { Failure } from '../../model/failure.ts'
import { isAddress, isLocalName, parseHostPattern, spellPattern } from '../../model/host-pattern.ts'
import { REGISTRIES } from '../../model/registries.ts'
import type { TaskLine } from '../../model/task.ts'

/** The real path of the folder to grant. A folder inside a repository stands for that repository. */
export function folderToGrant(typed: string, { client, policy }: PlanContext, places: Places): string {
  const named = resolve(startingFolder(policy.folders)?.path ?? policy.home, expandHome(typed, policy.home))
  const real = realFolder(named)
  if (!real) throw new Failure('not_found', `There is no folder ${named}. Give one that exists.`)
  const project = projectAround(real, policy.folders)
  if (!project && client.origin.kind === 'run')
    throw new Failure('denied', `${real} is not a folder that this run may write. Leave folder out.`)
  const path = project?.path ?? real
  const isListed = policy.folders.some((folder) => folder.path === path && folder.access === 'write')
  if (!isListed && places.natureOf(path, policy.folders) !== 'plain')
    throw new Failure(
      'denied',
      `${path} is hidden or protected, so no task may have it. Use a project's folder.`,
    )
  return path
}

export function hostLines(hosts: readonly string[], { connections }: Policy): TaskLine[] {
  if (connections === 'off' && hosts.length > 0)
    throw new Failure('denied', 'hosts: The network is off for you. The user can turn it on under Clients.')
  const lines = hosts.map((typed): TaskLine => {
    const pattern = parseHostPattern(typed)
    if ('problem' in pattern) throw new Failure('invalid_input', `hosts: ${pattern.problem}`)
    const spelled = spellPattern(pattern)
    const patterns = Object.values(REGISTRIES).find((registry) => registry.includes(spelled)) ?? [spelled]
    const scope = { kind: 'hosts', patterns } as const
    if (pattern.isWildcard)
      return { scope, warning: 'This covers every host below that name, whoever runs it.' }
    if (isAddress(pattern.name) || isLocalName(pattern.name)) {
      const warning =
        'This can be a service on this machine or your private network, which may need no password.'
      return { scope: { ...scope, mayBeLocal: true }, warning }
    }
    const isForeign = /(^|\.)xn--/.test(pattern.name)
    return isForeign
      ? { scope, warning: 'This name has letters outside ASCII, and may look like another.' }
      : { scope }
  })
  // On an open network, a line that the user can untick would promise a limit that is not there.
  return connections === 'hosts' ? lines : []
}

export function credentialLine(name: string, right: 'read' | 'write', policy: Policy): TaskLine {
  if (!credentialNamed(usableCredentials(policy), name))
    throw new Failure(
      'not_found',
      `You have no credential "${name}". bridge_status lists those that you have.`,
    )
  return { scope: { kind: 'credential', name, right }, ...(right === 'write' && { warning: API_WARNING }) }
}

export function siteLine(typed: string, policy: Policy): TaskLine {
  const pattern = normalPattern(typed)
  if (!pattern)
    throw new Failure('invalid_input', `sites: "${typed}" is no site. Write https://example.com/*.`)
  const warning = ['It acts as you there, signed in.', warningAboutSites([pattern], policy)]
    .filter(Boolean)
    .join(' ')
  return { scope: { kind: 'sites', patterns: [pattern] }, warning }
}

export function appLine(app: string | { look: string }, { home }: Policy): TaskLine {
  const named = expandHome(typeof app === 'string' ? app : app.look, home)
  if (named.includes('/') && !isAbsolute(named))
    throw new Failure('invalid_input', 'apps: Give an app as gui_windows lists it, or the name of its file.')
  const executable = isAbsolute(named) ? realOrSame(named) : named
  if (typeof app !== 'string') return { scope: { kind: 'app', executable, looksOnly: true } }
  const warning = 'The app acts as you, outside the sandbox. A terminal or a browser still asks each time.'
  return { scope: { kind: 'app', executable, launches: true }, warning }
}
