import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

/** Those of `paths` in `tree` that git ignores under `patterns`. Git keeps its own files in `scratch`. */
export function ignoredByGit(scratch, tree, patterns, paths) {
  const gitFolder = join(scratch, 'judge.git')
  const env = { HOME: scratch, PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_DIR: gitFolder }
  if (!existsSync(gitFolder)) execFileSync('git', ['init', '-q', '--bare'], { env })
  writeFileSync(join(gitFolder, 'info/exclude'), `${patterns.join('\n')}\n`)
  const { stdout, stderr, status } = spawnSync('git', ['check-ignore', '--no-index', '--stdin', '-z'], {
    cwd: tree,
    env: { ...env, GIT_WORK_TREE: tree },
    input: paths.map((path) => `./${path}\0`).join(''),
    encoding: 'utf8',
  })
  if (status > 1) throw new Error(stderr)
  return paths.filter((path) => stdout.split('\0').includes(`./${path}`))
}
