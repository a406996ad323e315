// What the npm scripts do. Each task sets the machine up first, so each works from a clean clone.
import { delimiter, join } from 'node:path'
import { forgetCallersOptions, isBuildWanted, undoLinkToClone } from './setup/calling-npm.mjs'
import { ensureElectron, ensureNode } from './setup/fallbacks.mjs'
import { ensureGitea } from './setup/gitea.mjs'
import { ensureNodeModules, ensureNodePty } from './setup/node-modules.mjs'
import { root, run, stop } from './setup/shell.mjs'
import { ensureSystemPackages } from './setup/system-packages.mjs'

const [name = '', ...args] = process.argv.slice(2)

/** @typedef {[program: string, ...args: string[]]} Step */
/** @type {Step} */
const build = ['node', 'scripts/build.ts']
/** @type {Step} */
const slowUnitTests = ['vitest', 'run', '--project=slow']
/** @type {Step[]} */
const check = [['biome', 'check', '--error-on-warnings'], ['node', 'scripts/layers.ts'], ['tsc']]

/** @type {Record<string, { needs: import('./setup/system-packages.mjs').Purpose, steps: Step[] }>} */
const tasks = {
  build: { needs: 'app', steps: [build] },
  start: { needs: 'app', steps: [build, ['native/cli/drawbridge', ...args]] },
  dev: { needs: 'app', steps: [['node', 'scripts/dev.ts']] },
  check: { needs: 'compiler', steps: check },
  format: { needs: 'compiler', steps: [['biome', 'check', '--write']] },
  unit: { needs: 'tests', steps: [build, ['vitest', 'run', ...args]] },
  e2e: { needs: 'tests', steps: [build, ['playwright', 'test', ...args]] },
  test: {
    needs: 'tests',
    steps: [
      ...check,
      build,
      ['vitest', 'run', '--project=!slow'],
      ['playwright', 'test', '--grep-invert=@slow'],
    ],
  },
  slow: {
    needs: 'tests',
    steps: [
      build,
      ['node', 'scripts/setup/agents.mjs'],
      ...(args.length === 0 ? [slowUnitTests] : []),
      ['playwright', 'test', '--grep=@slow', ...args],
    ],
  },
  install: { needs: 'tests', steps: [build, ['playwright', 'test', '--config=e2e/install', ...args]] },
  toolchains: {
    needs: 'tests',
    steps: [build, ['node', 'scripts/setup/toolchains.mjs'], ['node', 'e2e/toolchains/all.ts', ...args]],
  },
  network: {
    needs: 'tests',
    steps: [
      build,
      ['node', 'scripts/setup/network-programs.mjs'],
      ['vitest', 'run', '--config=e2e/network/vitest.config.ts', ...args],
    ],
  },
  bench: { needs: 'bench', steps: [build, ['node', 'e2e/bench/all.ts', ...args]] },
  package: { needs: 'app', steps: [build, ['node', 'scripts/package.ts', ...args]] },
  prepare: { needs: 'compiler', steps: [build, ['node', 'scripts/package/prepare.ts']] },
}

const task = tasks[name] ?? stop(`Unknown task "${name}". The tasks are: ${Object.keys(tasks).join(', ')}.`)
if (process.platform === 'win32')
  stop('Drawbridge does not run on Windows itself. Run it in WSL 2, as docs/windows.md describes.')

if (name === 'prepare') {
  if (!isBuildWanted()) process.exit()
  undoLinkToClone()
  forgetCallersOptions()
}

// The other downloads need none of these packages, so they do not wait for them.
const systemPackages = ensureSystemPackages(task.needs)
ensureNode()
ensureNodeModules()
const lack = task.needs === 'compiler' ? null : ensureElectron(root)
if (['test', 'e2e', 'slow'].includes(name)) ensureGitea()
await systemPackages
if (lack) stop(lack)
ensureNodePty()
process.env.PATH = `${join(root, 'node_modules/.bin')}${delimiter}${process.env.PATH}`
for (const [program, ...rest] of task.steps) run(program, rest)
