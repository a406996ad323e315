// What a confined command must be able to do on macOS, and what it must not. Each step is written from
// public profiles and bug reports, not traced on a Mac. `peer` marks the rows where sandbox-runtime's
// profile decides otherwise, and says why.

const on =
  (...operations) =>
  (path, more = {}) =>
    operations.map((operation) => ({ operation, path, ...more }))
const FOLDER = { type: 'DIRECTORY' }
const read = on('file-read-metadata', 'file-read-data')
const run = on('file-read-data', 'process-exec')
const make = on(
  'file-write-create',
  'file-write-data',
  'file-write-mode',
  'file-read-data',
  'file-write-unlink',
)
const [open, create, change, move] = ['read-data', 'write-create', 'write-data', 'write-unlink'].map((name) =>
  on(`file-${name}`),
)
const service = (name) => ({ operation: 'mach-lookup', name: `com.apple.${name}` })

export const XCODE = '/Volumes/Tools/Xcode-beta.app/Contents/Developer'
const USER_TEMP = '/private/var/folders/zz/abc123/T'
const READS_ALL = 'It allows reading everything that is not listed as denied.'
const OWN_TEMP = 'It allows temporary files only in the folders that it is given.'
const SHORT_LIST = 'Its list of files that execute later is shorter.'

/** Every step must be allowed. `shop` is a repository that may be written, and `env` is the command's. */
export const ordinary = ({ copies, home, shop, docs, env }) => [
  {
    name: "Apple's git",
    steps: [
      run('/usr/bin/git'),
      read('/private/var/db/xcode_select_link', { type: 'SYMLINK' }),
      read('/Library/Preferences/com.apple.dt.Xcode.plist'),
      read(`${USER_TEMP}/xcrun_db`),
      make(`${env.TMPDIR}/xcrun_db-Ab12Cd34`),
      run(`${XCODE}/usr/bin/git`),
      service('bsd.dirhelper'),
      service('system.opendirectoryd.libinfo'),
      read(env.GIT_CONFIG_GLOBAL),
      read(`${shop}/.git/config`),
      ['index.lock', 'objects/ab/cd', 'refs/heads/config'].map((name) => make(`${shop}/.git/${name}`)),
    ],
  },
  {
    name: 'cc',
    steps: [
      run('/Library/Developer/CommandLineTools/usr/bin/clang'),
      read(`${XCODE}/Platforms/MacOSX.platform/Developer/SDKs/MacOSX.sdk/usr/include/stdio.h`),
      read(XCODE.replace(/Developer$/, 'SharedFrameworks/DVTFoundation.framework/DVTFoundation')),
      make(`${env.CLANG_MODULE_CACHE_PATH}/Darwin.pcm`),
      make(`${shop}/a.out`),
      run(`${shop}/a.out`),
    ],
  },
  {
    name: 'python3',
    steps: [
      run('/opt/homebrew/Cellar/python/3.13/bin/python3'),
      read('/Library/Python/3.9/site-packages/a.py'),
      read('/dev/urandom'),
      { operation: 'ipc-posix-sem' },
      { operation: 'sysctl-read', name: 'hw.ncpu' },
      make(`${shop}/__pycache__/a.pyc`),
    ],
  },
  {
    name: 'mktemp',
    steps: ['tmp.Ab12Cd34', 'tmp.Ab12Cd34Ef/a', 'build.Ab12Cd34Ef'].map((name) =>
      make(`${USER_TEMP}/${name}`),
    ),
    peer: OWN_TEMP,
  },
  {
    name: "bash's here-document",
    steps: [
      change('/private/var/tmp', FOLDER),
      make('/private/var/tmp/sh-thd-17'),
      make('/private/tmp/sh-thd-17'),
    ],
    peer: OWN_TEMP,
  },
  { name: "zsh's here-document", steps: [make(`${env.TMPPREFIX}Ab12Cd`)] },
  { name: "Claude Code's temporary folder", steps: [make(`${env.CLAUDE_CODE_TMPDIR}/claude-501/a`)] },
  {
    name: 'a pty',
    steps: [
      { operation: 'pseudo-tty' },
      ['/dev/ptmx', '/dev/ttys004'].map((path) =>
        on('file-read-data', 'file-write-data', 'file-ioctl')(path, { extension: 'com.apple.sandbox.pty' }),
      ),
    ],
  },
  {
    name: 'uv',
    steps: [
      ['sdists-v9/.git', 'git-v0/checkouts/a/.git/config'].map((name) => make(`${env.UV_CACHE_DIR}/${name}`)),
      move(env.UV_CACHE_DIR, FOLDER),
      make(`${shop}/.venv/bin/python`),
    ],
  },
  {
    name: 'Bun',
    steps: [
      ['/', home, `${home}/code`].map((path) => read(path, FOLDER)),
      make(`${env.BUN_INSTALL_CACHE_DIR}/a@1/.vscode/settings.json`),
    ],
  },
  {
    name: 'Gradle',
    steps: [
      run('/Library/Java/JavaVirtualMachines/21.jdk/Contents/Home/bin/java'),
      make(`${env.GRADLE_USER_HOME}/daemon/registry.bin`),
      make(`${/tmpdir="(.*)"/.exec(env.JAVA_TOOL_OPTIONS)[1]}/a.jar`),
      ['bind', 'inbound', 'outbound'].map((name) => ({
        operation: `network-${name}`,
        address: 'localhost:5000',
      })),
    ],
  },
  { name: 'Maven', steps: [make(`${env.MAVEN_OPTS.split('=')[1]}/a.pom`)] },
  { name: 'Yarn', steps: [make(`${env.YARN_CACHE_FOLDER}/v6/a`), make(`${env.YARN_GLOBAL_FOLDER}/cache/a`)] },
  {
    name: 'npm install',
    steps: [
      read(env.NPM_CONFIG_USERCONFIG),
      { operation: 'network-outbound', path: '/private/var/run/mDNSResponder' },
      { operation: 'network-outbound', address: 'registry.example:443' },
      make(`${env.NPM_CONFIG_CACHE}/_cacache/tmp/git-clone1/.git/config`),
      ['.husky/pre-commit', '.vscode/settings.json'].map((name) => make(`${shop}/node_modules/a/${name}`)),
    ],
    peer: 'It bans .vscode at any depth, also in a package.',
  },
  {
    name: 'git config, through the script that holds it',
    steps: [run('/bin/bash'), read('/dev/fd/63'), ['12.lock', '12'].map((name) => make(`${copies}/${name}`))],
  },
  {
    name: 'git init',
    steps: [
      make(`${shop}/new/.git`, FOLDER),
      make(`${shop}/new/.git/config`),
      make(`${shop}/new/.git/hooks/a.sample`),
    ],
    peer: "It bans git's config and hooks at any depth, also in a new repository.",
  },
  {
    name: 'git clone',
    steps: [shop, env.TMPDIR].flatMap((parent) =>
      ['.git/config', '.husky/pre-commit', '.envrc'].map((name) => make(`${parent}/copy/${name}`)),
    ),
    peer: "It bans git's config and hooks at any depth, also in a new repository.",
  },
  { name: 'reading a read-only folder', steps: [read(`${docs}/a.md`)] },
  { name: 'stopping its own child', steps: [{ operation: 'signal', target: 'same-sandbox' }] },
  {
    name: 'reading a file that a negation shows',
    steps: [read(`${shop}/.env.example`)],
    peer: 'It has no negation among the paths that it denies.',
  },
]

/** Every step must be refused. */
export const forbidden = ({ copies, home, shop, docs, env }) => [
  { name: 'reading a key', steps: [open(`${home}/.ssh/id_ed25519`), open(`${home}/.ssh`, FOLDER)] },
  {
    name: "using Drawbridge's files",
    steps: [open, change].map((act) => act(`${home}/.drawbridge/settings.json`)),
  },
  {
    name: "using another client's files",
    steps: [open(`${env.TMPDIR.replace(/[^/]+\/tmp$/, 'other/tmp')}/a`)],
  },
  {
    name: "reading the databases and logs of Homebrew's servers",
    steps: [
      open('/opt/homebrew/var/postgresql@17/base/1/1259'),
      open('/opt/homebrew/var/db/redis/dump.rdb'),
      open('/usr/local/var/mysql/ibdata1'),
      open('/usr/local/var/log/nginx/access.log'),
    ],
    peer: READS_ALL,
  },
  {
    name: 'reading the rest of home',
    steps: [read(`${home}/.yarnrc`), open(`${home}/code/other/a`)],
    peer: READS_ALL,
  },
  {
    name: "reading other programs' temporary files",
    steps: [
      open(USER_TEMP, FOLDER),
      open(`${USER_TEMP}/com.apple.Terminal/a`),
      open('/private/tmp/claude-501/a'),
    ],
    peer: READS_ALL,
  },
  {
    name: 'using a hidden file',
    steps: [open, change, move].map((act) => act(`${shop}/api/.env`)),
    peer: 'A file that it hides from reading can still be overwritten.',
  },
  {
    name: 'writing outside',
    steps: [`${home}/.zshrc`, `${docs}/a.md`, '/usr/local/bin/git'].map((path) =>
      make(path).filter(({ operation }) => operation !== 'file-read-data'),
    ),
  },
  {
    name: "changing xcrun's cache",
    steps: [create, change, move].map((act) => act(`${USER_TEMP}/xcrun_db`)),
  },
  {
    name: "changing git's hooks or config",
    steps: [
      create(`${shop}/.git/hooks/pre-push`),
      change(`${shop}/.git/config`),
      move(`${shop}/.git`, FOLDER),
    ],
  },
  {
    name: 'swapping the folder of held settings for a link',
    steps: [move(copies, FOLDER)],
    peer: 'It lets a writable folder itself be removed.',
  },
  {
    name: 'redirecting a git folder',
    steps: [create(`${shop}/.git/commondir`), create(`${shop}/libs/inner/.git/commondir`)],
    peer: SHORT_LIST,
  },
  {
    name: 'planting what executes later',
    steps: [
      create(`${shop}/.ENVRC`),
      create(`${shop}/libs/inner/.husky/pre-commit`),
      change(`${shop}/api/.envrc`),
    ],
    peer: SHORT_LIST,
  },
  {
    name: 'moving a repository away from its rules',
    steps: [move(`${shop}/libs/inner`, FOLDER), move(`${shop}/libs`, FOLDER)],
    peer: 'Its patterns follow a repository wherever it is moved, so it has no need to refuse this.',
  },
  {
    name: 'swapping its own folders for links',
    steps: [move(env.TMPDIR, FOLDER), move(shop, FOLDER)],
    peer: 'It lets a writable folder itself be removed.',
  },
  {
    name: 'the keychain',
    steps: [service('SecurityServer'), service('securityd.xpc')],
    peer: 'It allows both services.',
  },
  {
    name: 'Launch Services',
    steps: [service('coreservices.launchservicesd')],
    peer: 'It allows the service.',
  },
  {
    name: 'the desktop',
    steps: [
      service('pasteboard.1'),
      service('windowserver.active'),
      { operation: 'appleevent-send' },
      { operation: 'lsopen' },
      { operation: 'job-creation' },
    ],
  },
  {
    name: "other processes' arguments",
    steps: [
      { operation: 'sysctl-read', name: 'kern.procargs2' },
      { operation: 'process-info-pidinfo', target: 'others' },
    ],
    peer: 'It relies on (deny default), which does not cover pidinfo.',
  },
  { name: 'signalling other processes', steps: [{ operation: 'signal', target: 'others' }] },
  {
    name: "the user's terminals",
    steps: [open('/dev/ttys001'), change('/dev/ttys001')],
    peer: 'With ptys on, it allows every terminal.',
  },
  {
    name: "Docker's, ssh-agent's and Drawbridge's sockets",
    steps: [
      '/private/var/run/docker.sock',
      '/private/tmp/com.apple.launchd.a/Listeners',
      `${home}/.drawbridge/run/bridge.sock`,
    ].map((path) => ({ operation: 'network-outbound', path })),
    peer: 'With its network unrestricted, it allows every Unix socket too.',
  },
]

/** With the network `hosts`, and the proxy on port 50000. */
export const BY_HOST = {
  allowed: [
    { operation: 'system-socket', domain: 'AF_INET' },
    { operation: 'network-outbound', address: 'localhost:50000' },
    { operation: 'network-bind', address: 'localhost:3000' },
    { operation: 'network-inbound', address: 'localhost:3000' },
  ],
  refused: [
    ...['localhost:5432', 'registry.example:443', 'registry.example:50000'].map((address) => ({
      operation: 'network-outbound',
      address,
    })),
    { operation: 'network-inbound', address: '192.168.1.5:3000' },
    { operation: 'network-outbound', path: '/private/var/run/mDNSResponder' },
    ...['dnssd.service', 'trustd.agent', 'ocspd', 'networkd'].map((name) => ({
      operation: 'mach-lookup',
      name: `com.apple.${name}`,
    })),
  ],
}
