// The Seatbelt profile for a sandbox. Untested: written from Apple's shipped profiles and public notes.
// The last rule that matches wins.
import { join } from 'node:path'
import { Failure } from '../failure.ts'
import { isInside } from '../paths.ts'
import type { Blueprint } from './backend.ts'
import { foldersBetween } from './guards.ts'
import { listsOf } from './hide-patterns.ts'
import { EXECUTES_LATER, GIT_EXECUTES_LATER } from './known-paths.ts'
import { realOrSame } from './places.ts'

const SYSTEM = [
  ...[
    '/usr',
    '/bin',
    '/sbin',
    '/opt',
    '/nix/store',
    '/System/Library',
    '/System/Cryptexes',
    '/System/Volumes/Preboot',
  ],
  ...[
    '/Library/Developer',
    '/Library/Frameworks',
    '/Library/Java',
    '/Library/Apple',
    '/Applications/Xcode.app',
  ],
  ...['/private/etc', '/private/var/db/timezone', '/private/var/db/dyld', '/private/var/select', '/dev/fd'],
]
/** Not the keychain, the window server, the pasteboard, Apple events or Launch Services. */
const SERVICES = [
  ...[
    'com.apple.system.opendirectoryd.libinfo',
    'com.apple.system.opendirectoryd.membership',
    'com.apple.logd',
  ],
  ...['com.apple.system.notification_center', 'com.apple.bsd.dirhelper', 'com.apple.FSEvents'],
]
const NETWORK_SERVICES = [
  'com.apple.trustd.agent',
  'com.apple.SystemConfiguration.configd',
  'com.apple.dnssd.service',
]
const DEVICES = ['null', 'zero', 'random', 'urandom', 'tty', 'dtracehelper'].map((name) => `/dev/${name}`)

const PROCESSES = `(version 1)
(deny default)
(allow process-exec process-fork ipc-posix-sem ipc-posix-shm sysctl-read)
(allow signal (target same-sandbox))
; Another process's arguments and environment are readable while either of these two is allowed.
(deny sysctl-read (sysctl-name-prefix "kern.procargs") (sysctl-name-prefix "kern.proc.all"))
(deny process-info*)
(deny process-info-pidinfo)
(allow process-info* (target same-sandbox))
(allow process-info-pidinfo (target same-sandbox))
; A terminal's own device is open already. Others cannot be opened.
(allow file-ioctl (regex "^/dev/tty"))
(allow file-read-metadata)`

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`
const escaped = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
const caseless = (text: string): string =>
  text.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`)

function rule(action: string, filter: string, values: readonly string[]): string[] {
  // A rule with no filter would apply to everything.
  return values.length
    ? [`(${action} ${values.map((value) => `(${filter} ${quoted(value)})`).join(' ')})`]
    : []
}

export function seatbeltProfile(blueprint: Blueprint): string {
  const { paths, fixed, reach, mounts, network, store, config, measures } = blueprint
  const folders = [...reach.folders, ...reach.gitFolders].sort((a, b) => a.path.length - b.path.length)
  const writable = folders.filter(({ access }) => access === 'write').map(({ path }) => path)
  const secret = [...fixed.own, ...fixed.credentials]
  const code = fixed.executesLater.filter((path) =>
    writable.some((each) => each !== path && isInside(path, each)),
  )
  const named = (names: readonly string[]): string => names.map((name) => caseless(escaped(name))).join('|')
  const chosen = (access: string): string[] =>
    mounts.filter((each) => each.access === access).map(({ source }) => realOrSame(source))
  const measured = (kind: string): string[] =>
    measures.filter((each) => each.kind === kind).map(({ path }) => path)
  const git = named(['.git'])

  return [
    PROCESSES,
    ...rule('allow mach-lookup', 'global-name', [...SERVICES, ...(network ? NETWORK_SERVICES : [])]),
    ...rule('allow file-read*', 'literal', ['/', ...reach.worktreeFiles]),
    ...rule('allow file-read*', 'subpath', [...SYSTEM, ...reach.toolchains.map(realOrSame), paths.native]),
    ...rule('allow file-read* file-write-data file-ioctl', 'literal', DEVICES),
    ...rule('allow file-write-data', 'subpath', ['/dev/fd']),
    ...folders.flatMap(({ path, access }) => [
      ...rule('allow file-read*', 'subpath', [path]),
      ...rule(`${access === 'write' ? 'allow' : 'deny'} file-write*`, 'subpath', [path]),
    ]),
    ...rule('deny file-write*', 'subpath', [...code, ...measured('read-only')]),
    ...rule('deny file-write*', 'regex', [
      `/(${named(EXECUTES_LATER)})(/|$)`,
      `/${git}/((modules/.+|worktrees/[^/]+)/)?(${named(GIT_EXECUTES_LATER)})(/|$)`,
    ]),
    ...rule('deny file-write-unlink file-write-create', 'regex', [`/${git}$`]),
    ...rule('deny file-write-unlink', 'literal', [
      ...new Set([...measured('pinned'), ...secret.flatMap((path) => foldersBetween('/', path))]),
    ]),
    ...rule('deny file-read* file-write*', 'subpath', secret),
    ...rule(
      'deny file-read-data file-write*',
      'regex',
      folders.flatMap(({ path, hide }) =>
        listsOf(hide).flatMap(({ patterns, prefix }) =>
          patterns.map((each) => hideRegex(prefix ? path.slice(0, -prefix.length - 1) : path, each)),
        ),
      ),
    ),
    ...rule('allow file-read*', 'subpath', [realOrSame(config.folder), ...chosen('read')]),
    ...rule('allow file-read* file-write*', 'subpath', [
      store.tmp,
      join(store.folder, 'caches'),
      ...chosen('write'),
    ]),
    '(allow system-socket (socket-domain AF_UNIX))',
    ...rule('allow network-bind network-inbound network-outbound', 'subpath', [
      store.tmp,
      ...chosen('read'),
      ...chosen('write'),
    ]),
    ...(network
      ? [
          '(allow system-socket)',
          '(allow network-bind network-inbound (local ip "*:*"))',
          '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
        ]
      : []),
    '',
  ].join('\n')
}

/** Seatbelt's regular expressions are POSIX's, which picomatch does not write. */
export function hideRegex(folder: string, pattern: string): string {
  if (/[[\]()\\]/.test(pattern))
    throw new Failure(
      'unavailable',
      `On macOS a hide pattern may use *, **, ? and {a,b} only, which ${pattern} does not.`,
    )
  const bare = pattern.replace(/\/+$/, '')
  const glob = bare.includes('/') ? bare.replace(/^\.?\//, '') : `**/${bare}`
  const wild: Record<string, string> = { '**/': '(.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' }
  const convert = (text: string): string =>
    text.replace(/\*\*\/?|[*?]|\{[^{}]*,[^{}]*\}|./gs, (token) =>
      token.length > 1 && token.startsWith('{')
        ? `(${token.slice(1, -1).split(',').map(convert).join('|')})`
        : (wild[token] ?? caseless(escaped(token))),
    )
  return `^${escaped(join(folder, '/'))}${convert(glob)}(/|$)`
}
