// The real core, sandbox and broker in a scratch home, with a real ssh-agent and sshd of the test's own.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { userInfo } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { SHOP, scratchPaths, startGate } from '../../core/gate/gate.fixture.ts'
import { startGitBroker } from './start.ts'

export const USER = '[user]\nname = Test Üser\nemail = user@example.com\n'

export function startBroker(allowlist = {}) {
  const paths = scratchPaths()
  const { home } = paths
  const env = {
    HOME: home,
    PATH: '/usr/bin:/bin',
    SHELL: '/bin/sh',
    LANG: 'C.UTF-8',
    SSH_AUTH_SOCK: join(home, 'agent'),
  }
  const fileWith = (more) => ({ allowlist: { ...SHOP.allowlist, ...more } })
  const core = startGate({ paths, env, file: fileWith(allowlist) })
  startGitBroker(core)
  core.pair('client')

  function write(name, text, mode = 0o600) {
    mkdirSync(dirname(join(home, name)), { recursive: true, mode: 0o700 })
    writeFileSync(join(home, name), text, { mode })
  }
  const read = (name) => readFileSync(join(home, name), 'utf8')
  const user = (command) =>
    execFileSync('sh', ['-ec', command], { cwd: home, env, stdio: 'pipe' }).toString().trim()
  write('.gitconfig', USER)
  user('mkdir -m 700 .ssh; ssh-keygen -q -t ed25519 -N "" -f .ssh/key; git init -q -b main shop')

  /** Runs a shell command confined to ~/shop, and gives what it printed, with its exit code last. */
  async function inside(command, { owner = 'client', network = 'open' } = {}) {
    let output = ''
    const child = await core.processes.spawn({
      owner,
      confinement: { folders: core.settings.folders, network },
      argv: ['/bin/sh', '-c', command],
      cwd: core.shop,
      stdio: ['ignore', 'pipe', 'pipe'],
      label: command,
      onOutput: (_, bytes) => {
        output += Buffer.from(bytes)
      },
    })
    const { code } = await child.exited
    return `${output}exit ${code}`
  }

  const request = () => vi.waitUntil(() => core.requests.list()[0], { timeout: 20_000 })
  return {
    ...core,
    home,
    env,
    write,
    read,
    user,
    inside,
    request,
    async answer(choice) {
      const asked = await request()
      await core.answer(choice)
      return asked
    },
    allow(more) {
      core.save(fileWith(more))
      core.settings.refresh()
    },
    eventsOf: (tool) => core.audit.events.filter((event) => event.tool === tool),
    async startAgent() {
      const agent = spawn('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK], { env, stdio: 'ignore' })
      onTestFinished(() => void agent.kill())
      await vi.waitUntil(() => existsSync(env.SSH_AUTH_SOCK), { timeout: 20_000 })
    },
  }
}

/** Serves ~/server.git, whose default branch is `main`, under the alias `forge` of the user's ssh config. */
export async function startServer({ home, env, write, read, user }) {
  user(`ssh-keygen -q -t ed25519 -N "" -f host-key; git init -q --bare -b main server.git
    cd shop; git commit -q --allow-empty -m Start; git push -q ../server.git main`)
  // It notes what the server was asked to run, and whether an agent was forwarded.
  write(
    'serve',
    `#!/bin/sh\necho "$SSH_ORIGINAL_COMMAND$SSH_AUTH_SOCK" >> ${home}/served\nexec sh -c "$SSH_ORIGINAL_COMMAND"\n`,
    0o700,
  )
  write('served', '')
  write(
    'sshd_config',
    `HostKey ${home}/host-key\nAuthorizedKeysFile ${home}/.ssh/key.pub\nStrictModes no\nUsePAM no
PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\nAcceptEnv GIT_PROTOCOL\nSetEnv HOME=${home}
ForceCommand ${home}/serve\n`,
  )
  // As root, sshd needs the folder that its service would make.
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 })
  const open = new Set()
  const listener = createServer({ pauseOnConnect: true }, (socket) => {
    const args = ['-i', '-f', join(home, 'sshd_config'), '-E', join(home, 'sshd.log')]
    const sshd = spawn('/usr/sbin/sshd', args, { env, stdio: [socket, socket, 'ignore'] })
    socket.destroy()
    open.add(sshd.on('exit', () => open.delete(sshd)))
  }).listen(0, '127.0.0.1')
  await once(listener, 'listening')
  onTestFinished(() => {
    listener.close()
    for (const sshd of open) sshd.kill()
  })
  const { port } = listener.address()
  // ssh finds its config by the account and not by HOME, so the user's git config names it.
  write('.gitconfig', `${USER}[core]\nsshCommand = ssh -F ~/.ssh/config\n`)
  write('.ssh/known_hosts', `[127.0.0.1]:${port},[forge.example]:${port} ${read('host-key.pub')}`)
  write(
    '.ssh/config',
    `Host forge\nHostName 127.0.0.1\nHost *\nPort ${port}\nUser ${userInfo().username}\nIdentityFile ${home}/.ssh/key
UserKnownHostsFile ${home}/.ssh/known_hosts\nGlobalKnownHostsFile /dev/null\nForwardAgent yes\nStrictHostKeyChecking no\n`,
  )
  return {
    port,
    address: `forge:${home}/server.git`,
    repository: `127.0.0.1:${port}${home}/server`,
    served: () => read('served'),
    connections: () => open.size,
    git: (command) => user(`git -C server.git ${command}`),
  }
}
