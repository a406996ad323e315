// A clean clone or npm's tarball in the user's home, and what npm needs to reach this machine's registry from there.
import { execFileSync } from 'node:child_process'
import { cpSync, existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { ELECTRON, ROOT } from '../support/drawbridge.ts'

const NETWORK = /^((https?|no)_proxy|node_extra_ca_certs|ssl_cert_file|(conda|mamba)_ssl_verify)$/i

const read = (program, ...args) =>
  execFileSync(program, args, { cwd: ROOT, encoding: 'utf8', stdio: 'pipe' }).trim()

function setUpNpm(user) {
  for (const [name, value] of Object.entries(process.env)) if (NETWORK.test(name)) user.env[name] = value
  for (const name of ['registry', 'cafile', 'nodedir']) {
    const value = read('npm', 'config', 'get', name)
    if (!['undefined', 'null'].includes(value)) user.env[`npm_config_${name}`] = value
  }
  user.write('.npmrc', `prefix=${user.home}/apps\naudit=false\nfund=false\nupdate-notifier=false\n`)
}

export function makeTarball(user) {
  setUpNpm(user)
  return join(user.home, read('npm', 'pack', '--pack-destination', user.home))
}

/** The repository holds the checkout's files as they are now, committed or not. */
export async function makeClone(user) {
  setUpNpm(user)
  const clone = join(user.home, 'clone')
  const files = read('git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0')
  for (const file of files.filter((file) => file && existsSync(join(ROOT, file))))
    cpSync(join(ROOT, file), join(clone, file))
  user.own(clone)
  const commit =
    'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test'
  await user.run('sh', ['-c', commit], { cwd: clone })
  return clone
}

/** The variable that points at a copy of the checkout's Electron, which the user may not be able to reach. */
export function electronOverride(user) {
  const copy = join(user.home, 'electron')
  cpSync(dirname(ELECTRON), copy, { recursive: true })
  user.own(copy)
  return { ELECTRON_OVERRIDE_DIST_PATH: copy }
}
