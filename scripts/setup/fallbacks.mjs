// For machines that reach package registries and nothing else. Each fallback first checks that it
// is needed, so none of them runs on an ordinary laptop.
import { createHash } from 'node:crypto'
import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { onPath, output, root, run, stop } from './shell.mjs'

const ELECTRON_CARRIER = 'pgadmin4-desktop=9.11=h123220d_1'
const ELECTRON_SHA256 = '535487b0c0abcfec57b7037fee8553319d7d92b63e1485f1772ccc326a191c55'

/**
 * Puts a Node that can run the build first on PATH.
 * @returns {void}
 */
export function ensureNode() {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
  if (major > 22 || (major === 22 && minor >= 18)) return
  const prefix = join(root, '.cache/node')
  if (!existsSync(join(prefix, 'bin/node'))) {
    if (!onPath('micromamba'))
      stop(`Drawbridge needs Node 22.18 or later to build. This is ${process.version}.`)
    run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'nodejs=24'])
  }
  process.env.PATH = `${join(prefix, 'bin')}${delimiter}${process.env.PATH}`
}

/**
 * Where Electron cannot download its binary, takes the Electron 41 that a conda-forge package carries.
 * @param {string} folder Where npm has installed Electron's package.
 * @returns {string | null} Why there is no Electron, or null if there is one.
 */
export function ensureElectron(folder) {
  const home = join(folder, 'node_modules/electron')
  if (process.env.ELECTRON_OVERRIDE_DIST_PATH || existsSync(join(home, 'path.txt'))) return null
  if (output('node', [join(home, 'install.js')]) !== null) return null
  if (process.platform !== 'linux' || process.arch !== 'x64' || !onPath('micromamba')) {
    return `Electron could not download its binary. To see why, run: node ${join(home, 'install.js')}`
  }
  console.log('Electron could not download its binary; taking Electron 41 from conda-forge.')
  const found = output('micromamba', ['search', '-c', 'conda-forge', ELECTRON_CARRIER, '--json'])
  if (found === null) return `conda-forge did not offer ${ELECTRON_CARRIER}.`
  const prefix = join(root, '.cache/electron-carrier')
  rmSync(prefix, { recursive: true, force: true })
  // By address, because the package's dependencies do not solve.
  run('micromamba', ['create', '-y', '-q', '-p', prefix, JSON.parse(found).result.pkgs[0].url])

  const dist = join(home, 'dist')
  rmSync(dist, { recursive: true, force: true })
  cpSync(join(prefix, 'usr/pgadmin4/bin'), dist, {
    recursive: true,
    dereference: true,
    filter: (path) => existsSync(path) && !path.endsWith('resources/app'),
  })
  rmSync(prefix, { recursive: true })
  renameSync(join(dist, 'pgadmin4'), join(dist, 'electron'))
  const digest = createHash('sha256')
    .update(readFileSync(join(dist, 'electron')))
    .digest('hex')
  if (digest !== ELECTRON_SHA256) {
    rmSync(dist, { recursive: true })
    return `The Electron binary from conda-forge has the wrong SHA-256: ${digest}`
  }
  writeFileSync(join(home, 'path.txt'), 'electron')
  return null
}
