// Which commands still run for an owner that keeps filling a store which is over its limit.
import { basename } from 'node:path'
import type { SpawnOrder } from '../processes/processes.ts'

/** The programs that a client needs in order to find and delete files. `rg` is what fs_search runs. */
const PROGRAMS = ['rm', 'rmdir', 'chmod', 'cd', 'du', 'df', 'ls', 'sort', 'head', 'tail', 'rg']
export const CLEANING_RULE =
  'It has grown again since, so only `rm`, `chmod`, `du`, `ls` and their like run until it is under the limit.'

/** This keeps out a loop that has gone wrong. The sandbox and the gate decide what a command may do. */
export function isCleaning({ argv: [program = ''], label }: Pick<SpawnOrder, 'argv' | 'label'>): boolean {
  if (PROGRAMS.includes(basename(program))) return true
  const text = label.replaceAll(/2>(&1|\s*\/dev\/null)/g, '')
  // A label that ends in an ellipsis was cut short, and the rest of its command is unknown.
  if (/[<>`(\u2026]/.test(text)) return false
  const programs = text.split(/[;&|\n]/).flatMap((part) => /\S+/.exec(part)?.[0] ?? [])
  return programs.length > 0 && programs.every((name) => PROGRAMS.includes(name))
}
