// Gitea is the real forge of the end-to-end tests. Debian has no package of it, so it comes from conda-forge.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { onPath, output, root } from './shell.mjs'

const PREFIX = join(root, '.cache/gitea')

export const NO_GITEA =
  'Gitea is not installed. Put gitea or micromamba on PATH, and run the tests through `npm run test:e2e`.'

/** @returns {string | null} The program's path. */
export function findGitea() {
  const installed = join(PREFIX, 'bin/gitea')
  return existsSync(installed) ? installed : (output('sh', ['-c', 'command -v gitea'])?.trim() ?? null)
}

/**
 * Where Gitea cannot be had, the tests that need it are skipped and the others run.
 * @returns {void}
 */
export function ensureGitea() {
  if (findGitea()) return
  if (onPath('micromamba')) {
    console.log('Taking Gitea from conda-forge.')
    // Its dependencies would bring a second git, and it works with the system's.
    output('micromamba', ['create', '-y', '-q', '-p', PREFIX, '-c', 'conda-forge', '--no-deps', 'gitea=1.25'])
  }
  if (!findGitea()) console.warn(`${NO_GITEA} The tests that need it will be skipped.`)
}
