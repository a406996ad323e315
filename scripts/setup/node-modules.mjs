import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { root, run } from './shell.mjs'

/**
 * Installs the npm packages unless they are newer than the lock file. Their install scripts are not run.
 * @returns {void}
 */
export function ensureNodeModules() {
  const installed = statSync(join(root, 'node_modules/.package-lock.json'), { throwIfNoEntry: false })
  const locked = statSync(join(root, 'package-lock.json'), { throwIfNoEntry: false })
  if (!installed || (locked && installed.mtimeMs < locked.mtimeMs - 5000))
    run('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund'])
}

/**
 * node-pty is the only package whose install script is needed. That script needs the compiler.
 * @returns {void}
 */
export function ensureNodePty() {
  const compiled = existsSync(join(root, 'node_modules/node-pty/build/Release/pty.node'))
  if (process.platform === 'linux' && !compiled) run('npm', ['rebuild', 'node-pty'])
}
