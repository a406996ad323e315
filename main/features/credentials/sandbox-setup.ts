// What a sandbox is given so that git, npm and pip send a placeholder with no setup by the agent.
import type { Provision } from '../../core/confinement/provisions.ts'
import { type Credentials, placeholderOf } from '../../model/credential.ts'
import { type HostPattern, parseHostPattern, spellPattern } from '../../model/host-pattern.ts'

/** GitHub, GitLab and Gitea take a token as the password of any user, and GitHub's apps need this one. */
const ANY_USER = 'x-access-token'

export function provisionFor(credentials: Credentials): Provision {
  const provision = {
    variables: {} as Record<string, string>,
    gitConfig: [] as [string, string][],
    npmrc: [] as string[],
    netrc: [] as string[],
  }
  const taken = new Set<string>()
  for (const [name, credential] of Object.entries(credentials)) {
    const { hosts, env, header = 'authorization', username, isLent } = credential
    const placeholder = placeholderOf(name, credential)
    if (env && (isLent || !provision.variables[env])) provision.variables[env] = placeholder
    // Cargo sends a token to a private index only once it is told where tokens come from.
    if (env?.startsWith('CARGO_REGISTRIES_'))
      provision.variables.CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS = 'cargo:token'
    if (header.toLowerCase() !== 'authorization') continue
    for (const pattern of hosts.map(parseHostPattern).flatMap(spellingsOf)) {
      const place = spellPattern({ ...pattern, port: pattern.port === 443 ? null : pattern.port })
      // Of several credentials for one host, programs get the first.
      if (taken.has(place)) continue
      taken.add(place)
      for (const section of [`credential.https://${place}`, `credential.http://${place}`])
        provision.gitConfig.push(
          [`${section}.username`, username ?? ANY_USER],
          // The empty value drops the system's helpers, which cannot work in a sandbox.
          [`${section}.helper`, ''],
          [`${section}.helper`, `!echo password=${placeholder} #`],
        )
      if (pattern.isWildcard) continue
      const signIn = username
        ? `_auth="${Buffer.from(`${username}:${placeholder}`).toString('base64')}"`
        : `_authToken=${placeholder}`
      provision.npmrc.push(`//${place}/:${signIn}`)
      // Python's requests lets this file overrule a program's own header, so it names only what needs Basic.
      if (username) provision.netrc.push(`machine ${pattern.name} login ${username} password ${placeholder}`)
    }
  }
  return provision
}

/** Git and npm compare names as text, where the proxy takes these for one host. */
function spellingsOf(pattern: ReturnType<typeof parseHostPattern>): HostPattern[] {
  if ('problem' in pattern) return []
  const loopback = ['localhost', '127.0.0.1']
  return loopback.includes(pattern.name) ? loopback.map((name) => ({ ...pattern, name })) : [pattern]
}
