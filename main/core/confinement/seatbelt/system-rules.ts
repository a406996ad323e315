// What every sandbox gets of macOS itself: processes, services, devices, system files and the network.

import type { Confinement } from '../../../model/confinement.ts'
import { realOrSame } from '../places.ts'
import { allOf, type Filter, filters, literals, regexes, rule, subpaths } from './syntax.ts'

const SYSTEM_FOLDERS = [
  ...['/usr', '/bin', '/sbin', '/opt', '/nix/store', '/private/etc', '/private/var/select'],
  ...['/System/Library', '/System/Cryptexes', '/System/iOSSupport', '/System/Volumes/Preboot'],
  ...['/Library/Apple', '/Library/Developer', '/Library/Frameworks', '/Library/Java', '/Library/Perl'],
  ...['/Library/Python', '/Library/Ruby', '/Library/Preferences/Logging', '/private/var/db/dyld'],
  ...['/private/var/db/timezone', '/private/var/db/DarwinDirectory/local/recordStore.data'],
]
/** Links to the folder that `xcode-select -p` names. Which one exists depends on the version of macOS. */
const DEVELOPER_LINKS = ['/private/var/db/xcode_select_link', '/private/var/select/developer_dir']
const SYSTEM_FILES = [
  ...['/', '/dev', '/dev/autofs_nowait', '/private/var/run/resolv.conf', ...DEVELOPER_LINKS],
  // Apple's git, cc, make and python3 read here whether Xcode's licence was accepted.
  '/Library/Preferences/com.apple.dt.Xcode.plist',
  '/Library/Preferences/.GlobalPreferences.plist',
]
const DEVICES = ['null', 'zero', 'random', 'urandom', 'tty', 'ptmx', 'dtracehelper', 'stdout', 'stderr']
/** Not the keychain, the window server, the pasteboard, preferences, Apple events or Launch Services. */
const SERVICES = [
  ...['system.opendirectoryd.libinfo', 'system.opendirectoryd.membership', 'system.notification_center'],
  ...['system.logger', 'logd', 'bsd.dirhelper', 'FSEvents', 'PowerManagement.control'],
]
const NETWORK_SERVICES = [
  ...['trustd.agent', 'ocspd', 'networkd', 'dnssd.service'],
  ...['SystemConfiguration.configd', 'SystemConfiguration.DNSConfiguration'],
]

/** The temporary folder that macOS gives the user, and that all of the user's programs share. */
const USER_TEMP = '^/private/var/folders/[^/]+/[^/]+/T'
const random = (length: number): string => '[A-Za-z0-9]'.repeat(length)

const services = (names: readonly string[]): Filter[] =>
  filters(
    'global-name',
    names.map((name) => `com.apple.${name}`),
  )

export const PROCESS_RULES = `(allow process-exec process-fork ipc-posix-sem ipc-posix-shm sysctl-read)
(allow signal (target self) (target same-sandbox))
; Another process's arguments and environment are readable while either sysctl or pidinfo allows it.
(deny sysctl-read (sysctl-name-prefix "kern.procargs") (sysctl-name-prefix "kern.proc.all"))
(deny process-info*)
(deny process-info-pidinfo)
(allow process-info* process-info-pidinfo (target self) (target same-sandbox))
; Java and V8 ask about the processor in ways that count as writing.
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
${rule('allow', 'mach-lookup', services(SERVICES))}`

const TERMINALS = regexes(['^/dev/ttys[0-9]+$'])

export const DEVICE_RULES = [
  '(allow pseudo-tty)\n',
  rule('allow', 'file-read* file-write-data file-ioctl', literals(DEVICES.map((name) => `/dev/${name}`))),
  rule('allow', 'file-read* file-write-data', subpaths(['/dev/fd'])),
  // Only a terminal that the command made carries the extension, so the user's terminals cannot be opened.
  rule('allow', 'file-read* file-write*', [allOf(...TERMINALS, '(extension "com.apple.sandbox.pty")')]),
  // The terminal that Drawbridge gives a command is open already.
  rule('allow', 'file-ioctl', TERMINALS),
  // Before bash makes a here-document, it asks whether it may write to the folder. This makes no file there.
  rule('allow', 'file-write-data', literals(['/private/tmp', '/private/var/tmp'])),
].join('')

/**
 * What Apple's mktemp and bash 3.2 make outside TMPDIR. The folders cannot be listed, so the random names
 * of other programs' files stay unknown.
 */
export const SHARED_TEMPORARY_FILES = regexes([
  `${USER_TEMP}/tmp\\.${random(8)}(/|$)`,
  `${USER_TEMP}/[^/.]+(\\.X+)?\\.${random(10)}(/|$)`,
  '^/private(/var)?/tmp/sh-thd[-.][^/]+$',
])

/** Homebrew's servers keep their databases and logs beside its programs, in files that the user owns. */
export const HOMEBREW_DATA = regexes([
  '^/(opt/homebrew|usr/local)/var/(postgres[^/]*|mysql[^/]*|mongodb[^/]*|db|lib|log)(/|$)',
])

export function selectedDeveloperFolders(): string[] {
  return DEVELOPER_LINKS.map(realOrSame)
}

export function systemFiles(developerFolders: readonly string[]): Filter[] {
  // Xcode's tools load frameworks from beside the developer folder.
  const bundles = developerFolders.map((path) => path.replace(/(?<=\.app)\/Contents\/Developer$/, ''))
  return [
    ...literals(SYSTEM_FILES),
    ...subpaths([...SYSTEM_FOLDERS, '/Applications/Xcode.app', ...bundles]),
    // Never writable: this cache tells the user's own git and cc which program to run.
    ...regexes([`${USER_TEMP}/xcrun_db$`]),
  ]
}

/** @param socketFolders Where Unix sockets may be made and reached. */
export function networkRules(
  { network, proxyPort }: Pick<Confinement, 'network' | 'proxyPort'>,
  socketFolders: readonly string[],
): string {
  const sockets = (side: string): Filter[] =>
    subpaths(socketFolders).map((folder) => `(${side} unix-socket ${folder})`)
  const local = [
    '(allow system-socket (socket-domain AF_UNIX))\n',
    rule('allow', 'network-bind network-inbound', sockets('local')),
    rule('allow', 'network-outbound', sockets('remote')),
  ].join('')
  // No name service and no trustd either: both would send what a command gives them to other machines.
  if (network === 'hosts' && proxyPort)
    return `${local}(allow system-socket (socket-domain AF_INET) (socket-domain AF_INET6))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:${proxyPort}"))
`
  if (network !== 'open') return local
  return `${local}(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
${rule('allow', 'mach-lookup', services(NETWORK_SERVICES))}`
}
