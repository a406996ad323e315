// npm's postinstall: gives an installed copy its Electron, as the link electron-dist. That cannot wait
// for first use, when the folder may belong to another user. A checkout gets Electron in its npm scripts.
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { forgetCallersOptions } from './calling-npm.mjs'
import { ensureElectron } from './fallbacks.mjs'
import { root, run, stop } from './shell.mjs'

if (existsSync(join(root, 'main'))) process.exit()

const builtFor = readFileSync(join(root, 'dist/platform'), 'utf8')
const here = `${process.platform}-${process.arch}`
if (builtFor !== here)
  stop(`This package was built for ${builtFor}, and this is ${here}. Install from the git URL instead.`)

const link = join(root, 'electron-dist')
rmSync(link, { force: true })
const { ELECTRON_OVERRIDE_DIST_PATH: override, INIT_CWD = '' } = process.env
if (override) {
  // Remembered, because the login item is started without the variable.
  symlinkSync(resolve(INIT_CWD, override), link)
} else {
  const { electron } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).devDependencies
  forgetCallersOptions()
  run('npm', ['install', '--prefix=runtime', '--ignore-scripts', `electron@${electron}`])
  const lack = ensureElectron(join(root, 'runtime'))
  // Not fatal: the variable may yet be set when the app is started, and the launcher says so.
  if (lack) console.error(lack)
  else symlinkSync('runtime/node_modules/electron/dist', link)
}
