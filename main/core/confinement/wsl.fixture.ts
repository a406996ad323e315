// A program that runs in user and mount namespaces of its own. It sets up stand-ins for what WSL 2
// mounts, tries each one outside the sandbox and inside, and prints what happened.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { findPaths } from '../host/paths.ts'
import { sandboxWorld } from './world.fixture.ts'

const [home] = process.argv.slice(2)
const sh = (script) => execFileSync('sh', ['-ec', script], { cwd: home, stdio: 'pipe' })
sh(`
  for place in /run /mnt; do mount -t tmpfs none $place; done
  mkdir -p /run/WSL /run/upper/wsl/lib /run/upper/drive /mnt/c /mnt/wslg /mnt/wsl/docker/bin
  mount -t overlay none -o lowerdir=/run/upper:/usr/lib /usr/lib
  mount -t tmpfs none /usr/lib/wsl/lib
  mount -t tmpfs 'C:\\' /mnt/c
  mount -t tmpfs 'D:\\' /usr/lib/drive
  mkdir 'other drive' && mount -t tmpfs 'E:\\' 'other drive'
  mkdir -p /mnt/c/Windows/System32 /mnt/c/cargo/bin /mnt/c/nvm /mnt/c/project 'other drive/bin' tools
  ln -s /mnt/c/nvm .nvm
  echo 'export CARGO_HOME=/mnt/c/cargo' > .profile
  for folder in /mnt/c/Windows/System32 /mnt/c/cargo/bin /mnt/c/nvm /mnt/c/project /mnt/wsl/docker/bin \\
    /mnt/wslg /usr/lib/wsl/lib /usr/lib/drive 'other drive/bin' tools; do printf reached > "$folder/file"; done`)

const INTEROP = '/run/WSL/1_interop'
const DISPLAY = '/mnt/wslg/wayland-0'
const servers = [INTEROP, DISPLAY].map((path) => createServer((socket) => socket.end('reached')).listen(path))
await Promise.all(servers.map((server) => once(server, 'listening')))
const connect = (path) => `node -e 'net.connect(${path}).pipe(process.stdout)'`

const PATH = ['/mnt/c/Windows/System32', '/mnt/wsl/docker/bin', '/mnt/wslg', '/usr/lib/wsl/lib']
const world = sandboxWorld({
  paths: findPaths(home, join(import.meta.dirname, '../../..')),
  env: {
    PATH: [process.env.PATH, ...PATH, join(home, 'other drive/bin'), join(home, 'tools')].join(':'),
    WSL_INTEROP: INTEROP,
  },
})
const attempts = {
  'a Linux folder on PATH': 'cat ~/tools/file',
  'a Windows folder on PATH': 'cat /mnt/c/Windows/System32/file',
  'a drive outside /mnt on PATH': 'cat ~/other\\ drive/bin/file',
  'a drive among the system files': 'cat /usr/lib/drive/file',
  'a toolchain that is a link to a drive': 'cat ~/.nvm/file',
  "Cargo's home on a drive": 'cat /mnt/c/cargo/bin/file',
  "another distribution's folder on PATH": 'cat /mnt/wsl/docker/bin/file',
  'the drivers': 'cat /usr/lib/wsl/lib/file',
  "WSLg's files": 'cat /mnt/wslg/file',
  "WSLg's socket": connect(`"${DISPLAY}"`),
  'the interop socket': connect(`"${INTEROP}"`),
  'a project on a drive': 'cat /mnt/c/project/file',
}

// As under WSL, the flag F has the kernel hold the handler open, so it runs where its file is absent.
// Before Linux 6.7 a user namespace cannot have handlers of its own.
try {
  sh(`mkdir handlers; mount -t binfmt_misc none handlers; cp /bin/sh /run/init
      echo ':WSLInterop:M::MZ::/run/init:F' > handlers/register`)
  world.write('code/shop/program.exe', `MZ=\n${connect(`"${INTEROP}"`)}`, 0o755)
  attempts['a Windows program'] = '~/code/shop/program.exe'
} catch (error) {
  if (!/mount/.test(error.stderr)) throw error
}

async function reachedWith(folders) {
  const reached = []
  for (const [name, command] of Object.entries(attempts)) {
    const { output } = await (folders ? world.inside(command, { folders }) : world.run(command))
    if (output === 'reached') reached.push(name)
  }
  return reached
}
const allowed = (path) => [world.shop, { path, access: 'read', hide: [] }]
console.log(
  JSON.stringify({
    all: Object.keys(attempts),
    unconfined: await reachedWith(null),
    confined: await reachedWith([world.shop]),
    withProject: await reachedWith(allowed('/mnt/c/project')),
    withMnt: await reachedWith(allowed('/mnt')),
    variable: (await world.inside('echo "$WSL_INTEROP"')).output,
  }),
)
await world.close()
for (const server of servers) server.close()
