// Installs the programs that `npm run test:network` tries, and their servers, into .cache/network-programs.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { onPath, root, run, stop } from './shell.mjs'

const FROM_CONDA = ['openssh', 'openjdk', 'go-nocgo', 'redis-server']

const prefix = join(root, '.cache/network-programs')
if (process.platform !== 'linux' || process.getuid?.() !== 0) stop('This test needs root on Linux.')
if (!existsSync(join(prefix, 'bin/redis-cli'))) {
  if (!onPath('micromamba')) stop('This test needs micromamba, to install its programs from conda-forge.')
  run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...FROM_CONDA])
}
