// A real forge on the loopback: git over HTTPS and SSH, an API and an npm registry. Nothing in it is public.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  chmodSync,
  chownSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { request } from 'node:https'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { expect } from '@playwright/test'
import { findGitea, NO_GITEA } from '../../scripts/setup/gitea.mjs'
import { SYSTEM_PATH } from './desktop.ts'
import type { Drawbridge } from './drawbridge.ts'
import { freePort } from './free-port.ts'

const PROGRAM = findGitea()
/** For `test.skip(...WITHOUT_GITEA)`. */
export const WITHOUT_GITEA = [PROGRAM === null, NO_GITEA] as const
/** Gitea does not run as root. */
const RUN_AS = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {}

export const FORGE_USER = { login: 'dev', name: 'Test User', email: 'user@example.com' }

export type Gitea = Awaited<ReturnType<typeof startGitea>>

export async function startGitea() {
  const folder = mkdtempSync(join(tmpdir(), 'gitea-'))
  const [port, sshPort] = [await freePort(), await freePort()]
  const url = `https://localhost:${port}`
  const options = {
    cwd: folder,
    env: { HOME: folder, PATH: SYSTEM_PATH, USER: 'git', GITEA_WORK_DIR: folder },
    ...RUN_AS,
  }
  const run = async (program, ...args) => (await promisify(execFile)(program, args, options)).stdout
  let program = PROGRAM
  if (RUN_AS.uid) {
    chownSync(folder, RUN_AS.uid, RUN_AS.gid)
    // That user may not be able to enter root's checkout.
    program = join(folder, 'gitea')
    copyFileSync(PROGRAM, program)
    chmodSync(program, 0o755)
  }
  const gitea = (...args) => run(program, '--config', join(folder, 'app.ini'), ...args)

  await run('sh', '-ec', KEYS, 'sh', configOf(folder, port, sshPort))
  await gitea('migrate')
  const { login, email } = FORGE_USER
  const account = ['--username', login, '--email', email, '--random-password', '--must-change-password=false']
  const [token] = /\b[0-9a-f]{40}\b/.exec(
    await gitea('admin', 'user', 'create', ...account, '--access-token'),
  )

  const server = spawn(program, ['--config', join(folder, 'app.ini'), 'web'], options)
  const exited = once(server, 'exit')
  let log = ''
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (part) => (log += part))
  const stop = async () => {
    server.kill('SIGKILL')
    await exited
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }

  const authorityFile = join(folder, 'authority.pem')
  /** Calls the API as the user, with a path after /api, and gives the reply's JSON. */
  async function api(method: string, path: string, body?: object) {
    const headers = { authorization: `token ${token}`, 'content-type': 'application/json' }
    const asked = request(`${url}/api${path}`, {
      method,
      headers,
      ca: readFileSync(authorityFile),
      agent: false,
    })
    const [reply] = await once(asked.end(JSON.stringify(body)), 'response')
    const content = await text(reply)
    if (reply.statusCode >= 300) throw new Error(`${method} ${path}: ${reply.statusCode} ${content}`)
    return content ? JSON.parse(content) : null
  }
  await expect(() => api('GET', '/v1/user'))
    .toPass({ timeout: 60_000, intervals: [100] })
    .catch(async (error) => {
      await stop()
      throw new Error(`Gitea did not start:\n${log}`, { cause: error })
    })

  const registry = `${url}/api/packages/${login}/npm/`
  return {
    url,
    /** As a credential's `hosts` name it. */
    host: `localhost:${port}`,
    sshHost: `localhost:${sshPort}`,
    /** It can do all that the user can. */
    token,
    registry,
    api,
    stop,

    /** A private repository with one commit on `main`. */
    async createRepository(name: string) {
      await api('POST', '/v1/user/repos', { name, private: true, auto_init: true, readme: 'Default' })
      const path = `${login}/${name}`
      return {
        path,
        https: `${url}/${path}.git`,
        ssh: `ssh://git@localhost:${sshPort}/${path}.git`,
        /** Runs git in the server's own copy. */
        git: async (...args) =>
          (await run('git', '-C', join(folder, `repositories/${path}.git`), ...args)).trim(),
      }
    },

    /** Before the app starts, makes its user one who trusts this forge, and signs and signs in with an SSH key. */
    async signIn(drawbridge: Drawbridge) {
      const { home, env } = drawbridge
      const key = join(home, '.ssh/id_ed25519')
      const hostKey = readFileSync(join(folder, 'host-key.pub'), 'utf8')
      const knownHosts = drawbridge.write(join(home, '.ssh/known_hosts'), `[localhost]:${sshPort} ${hostKey}`)
      await promisify(execFile)('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', '', '-f', key], { env })
      await api('POST', '/v1/user/keys', { title: home, key: readFileSync(`${key}.pub`, 'utf8') })
      // ssh finds the home folder by the user's account and not by HOME, and must not read the real one.
      const ssh = `ssh -F /dev/null -o IdentitiesOnly=yes -i ${key} -o UserKnownHostsFile=${knownHosts}`
      const config = [
        ...['[user]', `name = ${FORGE_USER.name}`, `email = ${email}`, `signingkey = ${key}.pub`],
        ...['[gpg]', 'format = ssh', '[commit]', 'gpgsign = true', '[core]', `sshCommand = ${ssh}`],
      ]
      drawbridge.write(join(home, '.gitconfig'), `${config.join('\n')}\n`)
      env.SSL_CERT_FILE = authorityFile
    },

    /** Publishes version 1.0.0 of a package whose index.js is `source`. */
    async publish(name: string, source: string) {
      const home = mkdtempSync(join(tmpdir(), 'package-'))
      mkdirSync(join(home, 'package'))
      writeFileSync(join(home, 'package/package.json'), JSON.stringify({ name, version: '1.0.0' }))
      writeFileSync(join(home, 'package/index.js'), source)
      writeFileSync(join(home, '.npmrc'), `${registry.replace('https:', '')}:_authToken=${token}\n`)
      await promisify(execFile)('npm', ['publish', '--registry', registry, '--no-update-notifier'], {
        cwd: join(home, 'package'),
        env: {
          HOME: home,
          PATH: `${dirname(process.execPath)}:${SYSTEM_PATH}`,
          NODE_EXTRA_CA_CERTS: authorityFile,
        },
      }).finally(() => rmSync(home, { recursive: true }))
    },
  }
}

const NEW_CERTIFICATE = 'openssl req -x509 -newkey rsa:2048 -nodes -days 2'
const KEYS = `printf %s "$1" > app.ini
${NEW_CERTIFICATE} -subj '/CN=Test authority' -keyout authority.key -out authority.pem
${NEW_CERTIFICATE} -subj /CN=localhost -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key \\
  -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -addext basicConstraints=CA:FALSE
ssh-keygen -q -t ed25519 -N '' -C '' -f host-key`

function configOf(folder: string, port: number, sshPort: number) {
  return `RUN_USER = git
[server]
PROTOCOL = https
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = https://localhost:${port}/
CERT_FILE = ${folder}/server.pem
KEY_FILE = ${folder}/server.key
OFFLINE_MODE = true
START_SSH_SERVER = true
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = ${sshPort}
SSH_SERVER_HOST_KEYS = ${folder}/host-key
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[repository]
ROOT = ${folder}/repositories
[security]
INSTALL_LOCK = true
[service]
REQUIRE_SIGNIN_VIEW = true
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[log]
LEVEL = Warn
`
}
