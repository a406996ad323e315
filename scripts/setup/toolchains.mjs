// Installs the tools that `npm run test:toolchains` tries, into .cache/toolchains. They come from conda-forge and
// from their makers' npm packages, and Maven from the system.
import { existsSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { onPath, root, run, stop } from './shell.mjs'

const FROM_CONDA = [
  'nodejs=24',
  'python',
  'pip',
  'uv',
  'go-nocgo',
  'rust',
  'mise',
  'direnv',
  'pre-commit',
  'git-lfs',
]
const FROM_NPM = ['pnpm', 'pnpm-10@npm:pnpm@10', 'yarn', 'berry@npm:@yarnpkg/cli-dist', 'bun', 'husky']
const PROGRAMS = {
  pnpm: 'pnpm/pnpm',
  'pnpm-10': 'pnpm-10/bin/pnpm.cjs',
  yarn: 'yarn/bin/yarn.js',
  berry: 'berry/bin/yarn.js',
  bun: 'bun/bin/bun.exe',
}

const prefix = join(root, '.cache/toolchains')
if (process.platform !== 'linux') stop('This test needs Linux.')
if (!onPath('mvn')) stop('This test needs Maven. Run:\n\n  sudo apt-get install maven\n')
if (!existsSync(join(prefix, 'bin/uv'))) {
  if (!onPath('micromamba')) stop('This test needs micromamba, to install its tools from conda-forge.')
  run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...FROM_CONDA])
}
if (!existsSync(join(prefix, 'bin/bun'))) {
  const folder = join(prefix, 'share/npm')
  mkdirSync(folder, { recursive: true })
  run('npm', [
    'install',
    '--prefix',
    folder,
    '--no-audit',
    '--no-fund',
    '--no-bin-links',
    '--ignore-scripts=false',
    ...FROM_NPM,
  ])
  for (const [name, file] of Object.entries(PROGRAMS)) {
    run('chmod', ['+x', join(folder, 'node_modules', file)])
    if (!existsSync(join(prefix, 'bin', name)))
      symlinkSync(join(folder, 'node_modules', file), join(prefix, 'bin', name))
  }
}
