import { spawnSync } from 'node:child_process'

/**
 * The files under `folders` that contain `text`. A running app removes files at any time, such as the
 * companions of a database that it closes, so a file that goes during the search is passed over.
 */
export function filesHolding(text: string, ...folders: string[]): string[] {
  const { error, stdout, stderr } = spawnSync('grep', ['-rlF', '-e', text, ...folders], {
    encoding: 'utf8',
    env: { PATH: process.env.PATH, LC_ALL: 'C' },
  })
  if (error) throw error
  const problems = stderr.split('\n').filter((line) => line && !line.endsWith('No such file or directory'))
  if (problems.length > 0) throw new Error(`The search is incomplete: ${problems.join(' ')}`)
  return stdout.split('\n').filter(Boolean)
}
