import { spawnSync } from 'node:child_process'

/**
 * The files under `folders` that contain `text`. A running app removes files at any time, such as the
 * companions of a database that it closes, so a file that goes during the search is passed over.
 */
export function filesHolding(text: string, ...folders: string[]): string[] {
  const { error, stdout } = spawnSync('grep', ['-rlF', '-e', text, ...folders], { encoding: 'utf8' })
  if (error) throw error
  return stdout.split('\n').filter(Boolean)
}
