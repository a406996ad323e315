// What the npm scripts do. Each task sets the machine up first, so each works from a clean clone.
import { delimiter, join } from 'node:path'
import { ensureElectron, ensureNode } from './setup/fallbacks.mjs'
import { ensureNodeModules } from './setup/node-modules.mjs'
import { root, run, stop } from './setup/shell.mjs'
import { ensureSystemPackages } from './setup/system-packages.mjs'

const [name = '', ...args] = process.argv.slice(2)

/** @typedef {[program: string, ...args: string[]]} Step */
/** @type {Step} */
const build = ['node', 'scripts/build.ts']
/** @type {Step[]} */
const check = [['biome', 'check', '--error-on-warnings'], ['tsc']]

/** @type {Record<string, { tests: boolean, steps: Step[] }>} */
const tasks = {
  build: { tests: false, steps: [build] },
  start: { tests: false, steps: [build, ['native/cli/drawbridge', ...args]] },
  dev: { tests: false, steps: [['node', 'scripts/dev.ts']] },
  check: { tests: false, steps: check },
  format: { tests: false, steps: [['biome', 'check', '--write']] },
  unit: { tests: true, steps: [build, ['vitest', 'run', ...args]] },
  e2e: { tests: true, steps: [build, ['playwright', 'test', ...args]] },
  test: { tests: true, steps: [...check, build, ['vitest', 'run'], ['playwright', 'test']] },
}

const task = tasks[name] ?? stop(`Unknown task "${name}". The tasks are: ${Object.keys(tasks).join(', ')}.`)
if (process.platform === 'win32') stop('Drawbridge does not run on Windows yet.')

ensureSystemPackages(task)
ensureNode()
ensureNodeModules()
ensureElectron()
process.env.PATH = `${join(root, 'node_modules/.bin')}${delimiter}${process.env.PATH}`
for (const [program, ...rest] of task.steps) run(program, rest)
