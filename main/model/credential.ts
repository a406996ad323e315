// A credential as settings.json declares it. Its value is never here: it is in the keychain, or a command prints it.
import { z } from 'zod'
import { type HostAndPort, matchHost, parseHostPattern } from './host-pattern.ts'

/** Each right includes those before it. `write` is writing through an API. */
export const RIGHTS = ['read', 'push', 'write'] as const
export type Right = (typeof RIGHTS)[number]

/** Headers that frame or route a request. A value there would be read by others than the host's sign-in. */
const STRUCTURAL_HEADER = /^(host|connection|upgrade|te|trailer|expect|(content|transfer|accept|proxy)-.*)$/i
/** A placeholder in one of these would break every command. */
const NEEDED_VARIABLE = /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|TMPDIR|(LD|DYLD|GIT_CONFIG)_.*|.*_PROXY)$/i

export const credentialNameSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, 'must be up to 64 letters, digits, dots, dashes and underscores')

const hostSchema = z
  .string()
  .trim()
  .superRefine((typed, context) => {
    const pattern = parseHostPattern(typed)
    if ('problem' in pattern) context.addIssue(pattern.problem)
    else if (pattern.isWildcard && !pattern.name.includes('.') && pattern.name !== 'localhost')
      context.addIssue(`${typed} would give the credential to anyone who has a name there.`)
  })

export const credentialSchema = z.object({
  hosts: z.array(hostSchema).min(1, 'must name a host').describe('The only hosts that get the value.'),
  env: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, such as FORGE_TOKEN')
    .refine((name) => !NEEDED_VARIABLE.test(name), 'is a variable that commands need for something else')
    .optional()
    .describe('The variable that holds the placeholder in a sandbox.'),
  from: z
    .object({ command: z.array(z.string()).refine(([program]) => program, 'must name a program') })
    .optional()
    .describe('A program and its arguments, which print the value. Without it the value is in the keychain.'),
  allow: z
    .enum(RIGHTS)
    .optional()
    .describe('What every client may do without asking: read, also push, or also write through the API.'),
  writes: z
    .array(
      z
        .string()
        .trim()
        .regex(/^([A-Z]+|\*) \/[^\s?]*$/, 'must be a method and a path, such as POST /repos/*/*/pulls'),
    )
    .optional()
    .describe(
      'Narrows "allow": "write" to these methods and paths. * is one segment, and a final ** is the rest.',
    ),
  header: z
    .string()
    .regex(/^[A-Za-z][\w-]*$/, 'must be the name of a header, such as X-Api-Key')
    .refine((name) => !STRUCTURAL_HEADER.test(name), 'is a header that cannot carry a credential')
    .optional()
    .describe('The one header that carries the value, if not Authorization.'),
  username: z
    .string()
    .regex(/^[^\s:"\\\p{C}]+$/u, 'must have no spaces, colons, quotes or backslashes')
    .optional()
    .describe('The user name that git, npm and pip send with the value.'),
})

export type Credential = z.infer<typeof credentialSchema>
/** One from settings.json, or one that a feature has lent to a single client. */
export type ClientCredential = Credential & { isLent?: true; placeholder?: string }
export type Credentials = Readonly<Record<string, ClientCredential>>

/** What a sandbox holds in place of the value. It is no secret, and opens nothing outside the proxy. */
export function placeholderOf(name: string, credential: ClientCredential): string {
  return credential.placeholder ?? `drawbridge-placeholder-${name}`
}

/**
 * Only a network that goes by host has its requests read. Elsewhere a placeholder would be sent as it is. A lender
 * sees to it that its own hosts pass the proxy.
 */
export function usableCredentials(policy: { connections: string; credentials: Credentials }): Credentials {
  return policy.connections === 'hosts'
    ? policy.credentials
    : Object.fromEntries(Object.entries(policy.credentials).filter(([, { isLent }]) => isLent))
}

export function credentialNamed(credentials: Credentials, name: string): ClientCredential | undefined {
  return Object.hasOwn(credentials, name) ? credentials[name] : undefined
}

/** Port 22 is SSH's, where there is no header to fill. */
export function patternCovering({ hosts }: Credential, target: HostAndPort): string | undefined {
  if (target.port === 22) return undefined
  return (
    hosts.find((host) => matchHost(host, target) === 'exact') ?? hosts.find((host) => matchHost(host, target))
  )
}

export function credentialsFor(credentials: Credentials, target: HostAndPort): [string, ClientCredential][] {
  return Object.entries(credentials).filter(([, credential]) => patternCovering(credential, target))
}

export function includesRight(held: Right | undefined, needed: Right): boolean {
  return held !== undefined && RIGHTS.indexOf(held) >= RIGHTS.indexOf(needed)
}

/** Whether `after` gives nothing that `before` did not. */
export function isNoWider(before: Credential, after: Credential): boolean {
  const rest = ({ env, from, header, username }: Credential): string =>
    JSON.stringify([env, from, header, username])
  const writesNoMore =
    after.allow !== 'write' || !before.writes || after.writes?.every((each) => before.writes?.includes(each))
  return (
    rest(before) === rest(after) &&
    after.hosts.every((host) => before.hosts.includes(host)) &&
    (!after.allow || includesRight(before.allow, after.allow)) &&
    writesNoMore === true
  )
}

/** All that the user must see before they accept a credential: where it goes, what runs, and what does not ask. */
export function describeCredential({ hosts, from, allow, writes, header }: Credential): string {
  const writing = writes ? `send ${writes.join(', ') || 'no writes'}` : 'write through the API'
  const words = { read: 'read', push: 'read and push', write: `read, push and ${writing}` }
  return [
    `for ${hosts.join(', ')}`,
    header && `in the header ${header}`,
    from && `from the command ${JSON.stringify(from.command)}, which runs unconfined`,
    allow && `with which clients may ${words[allow]} without asking`,
  ]
    .filter(Boolean)
    .join(', ')
}
