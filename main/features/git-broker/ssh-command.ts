// Builds the command line of the user's own ssh, and words its failures.
import { normalHost } from '../../core/network/addresses.ts'
import { Failure } from '../../model/failure.ts'
import { shellQuoted } from './channel.ts'
import type { GitService, SshTarget } from './messages.ts'
import type { GitSettings, UserSetup } from './user-setup.ts'

/** These overrule the user's ssh config, whose aliases, keys and known hosts apply otherwise. */
const OPTIONS = [
  // Nobody can answer a prompt, and only the user may decide to trust a host's key.
  ...['BatchMode=yes', 'StrictHostKeyChecking=yes', 'UpdateHostKeys=no'],
  // The server gets git's bytes and no way back to this machine.
  ...[
    'ForwardAgent=no',
    'ForwardX11=no',
    'ClearAllForwardings=yes',
    'Tunnel=no',
    'GSSAPIDelegateCredentials=no',
  ],
  ...['PermitLocalCommand=no', 'RemoteCommand=none', 'RequestTTY=no'],
  // A shared connection would outlive a cut, and may lead to another address than the one that was decided.
  ...['ControlMaster=no', 'ControlPath=none'],
  // Each of these would look the name up before it is allowed.
  ...['CanonicalizeHostname=no', 'VerifyHostKeyDNS=no'],
  ...['ConnectTimeout=30', 'ServerAliveInterval=30'],
].flatMap((option) => ['-o', option])

/** Where the user's ssh config sends a target. */
export interface Server {
  user: string
  host: string
  port: number
  /** The config names a jump host or a proxy, which then looks the name up. */
  isProxied: boolean
}

/** The user's global `core.sshCommand`, or ssh. No shell reads it, so it can only be a program and its arguments. */
export function sshProgram(settings: GitSettings, setup: UserSetup): string[] {
  setup.trustedConfig('.ssh/config')
  const words = (settings.get('core.sshcommand') || 'ssh').match(/(?:[^\s'"]|'[^']*'|"[^"]*")+/g) ?? []
  return words.map((word) => setup.trusted(word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2')))
}

function destinationOf({ user, host, port }: SshTarget): string[] {
  return [...(user ? ['-l', user] : []), ...(port ? ['-p', String(port)] : []), '--', host]
}

/** Makes ssh print its settings for the target, without connecting. */
export function queryArguments(target: SshTarget): string[] {
  return [...OPTIONS, '-G', ...destinationOf(target)]
}

export function parseServer(printed: string): Server {
  const settingOf = (name: string): string => new RegExp(`^${name} (.*)$`, 'm').exec(printed)?.[1] ?? ''
  const [host, port] = [normalHost(settingOf('hostname')), Number(settingOf('port'))]
  if (!host || !port) throw new Failure('invalid_input', `"${settingOf('hostname')}" is not a host's name.`)
  const isProxied = ['proxycommand', 'proxyjump'].map(settingOf).some((value) => value && value !== 'none')
  return { user: settingOf('user'), host, port, isProxied }
}

/** @param dial The helper and its arguments, which connect to the decided addresses. Null leaves that to ssh. */
export function connectArguments(
  target: SshTarget,
  { service, isVersion2 }: { service: GitService; isVersion2: boolean },
  dial: readonly string[] | null,
): string[] {
  const proxy = dial?.map(shellQuoted).join(' ').replaceAll('%', '%%')
  return [
    ...OPTIONS,
    ...(proxy ? ['-o', `ProxyCommand=${proxy}`, '-o', 'ProxyUseFdpass=yes'] : []),
    ...(isVersion2 ? ['-o', 'SendEnv=GIT_PROTOCOL'] : []),
    ...destinationOf(target),
    `${service} ${shellQuoted(target.path)}`,
  ]
}

/** What to do about an ssh that failed with these words, or null if they say enough. */
export function adviceOn(stderr: string, target: SshTarget): string | null {
  const byHand = `ssh ${target.port ? `-p ${target.port} ` : ''}${target.user ? `${target.user}@` : ''}${target.host}`
  if (stderr.includes('HOST IDENTIFICATION HAS CHANGED'))
    return `The host key of ${target.host} is not the one in the user's known_hosts, so nothing was sent. Tell the user.`
  if (stderr.includes('Host key verification failed'))
    return `The user's known_hosts has no key for ${target.host}. The user must run \`${byHand}\` once in their own terminal, and check the key's fingerprint.`
  if (/Permission denied \(/.test(stderr))
    return `${target.host} accepted none of the user's keys. If the key is locked with a passphrase, the user must unlock it with \`ssh-add\`.`
  return null
}
