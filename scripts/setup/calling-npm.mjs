// What the npm that runs a lifecycle script is doing, and how to stay out of its way.
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { root } from './shell.mjs'

/** @type {(path: string) => boolean} */
const isRoot = (path) => existsSync(path) && realpathSync(path) === realpathSync(root)

/**
 * npm also runs `prepare` after a checkout's own install, and once too often for a git URL.
 * @returns {boolean}
 */
export function isBuildWanted() {
  const {
    npm_command = '',
    npm_config_global,
    npm_config_local_prefix = '',
    _PACOTE_NO_PREPARE_,
  } = process.env
  if (_PACOTE_NO_PREPARE_) return false
  const isOwnInstall = npm_config_global !== 'true' && isRoot(npm_config_local_prefix)
  return !isOwnInstall || ['pack', 'publish', 'link'].includes(npm_command)
}

/**
 * For a global install from git, npm links the package's folder to a temporary clone, unpacks the
 * package through that link, and deletes the clone. This puts a real folder back in time.
 * @returns {void}
 */
export function undoLinkToClone() {
  const folder = join(process.env.npm_config_global_prefix ?? '', 'lib/node_modules/drawbridge')
  if (!root.includes('/_cacache/tmp/') || !isRoot(folder) || !lstatSync(folder).isSymbolicLink()) return
  rmSync(folder)
  mkdirSync(folder)
}

/**
 * The caller's options would misdirect an npm that the script starts.
 * @returns {void}
 */
export function forgetCallersOptions() {
  for (const option of ['global', 'location', 'prefix', 'dry_run', 'json'])
    delete process.env[`npm_config_${option}`]
}
