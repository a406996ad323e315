// Running programs from the set-up scripts, which cannot count on any installed package.
import { spawn, spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('../..', import.meta.url))

/**
 * Runs a program in the checkout, and ends this script with its status if it fails.
 * @param {string} program
 * @param {readonly string[]} args
 * @returns {void}
 */
export function run(program, args) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit' })
  if (error) stop(`Cannot run ${program}: ${error.message}`)
  if (status !== 0) process.exit(status ?? 1)
}

/**
 * Like `run`, but this script goes on meanwhile.
 * @param {string} program
 * @param {readonly string[]} args
 * @returns {Promise<void>}
 */
export function runMeanwhile(program, args) {
  return new Promise((resolve) => {
    spawn(program, args, { cwd: root, stdio: 'inherit' })
      .on('error', (error) => stop(`Cannot run ${program}: ${error.message}`))
      .on('exit', (status) => (status === 0 ? resolve() : process.exit(status ?? 1)))
  })
}

/**
 * @param {string} program
 * @param {readonly string[]} args
 * @returns {string | null} What the program printed, or null if it failed.
 */
export function output(program, args) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, encoding: 'utf8', timeout: 300_000 })
  return status === 0 ? stdout : null
}

/**
 * @param {string} program
 * @returns {boolean}
 */
export function onPath(program) {
  return output('sh', ['-c', 'command -v "$0"', program]) !== null
}

/**
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(message)
  process.exit(1)
}
