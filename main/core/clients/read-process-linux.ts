import { readFileSync, readlinkSync } from 'node:fs'
import type { ProcessFacts } from './program.ts'

export function readProcessLinux(pid: number): ProcessFacts {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
  return {
    // The name before these fields is in brackets and may hold anything.
    parentPid: Number(stat.slice(stat.lastIndexOf(')') + 2).split(' ')[1]),
    // The kernel adds the suffix once an update has replaced the file.
    executable: readlinkSync(`/proc/${pid}/exe`).replace(/ \(deleted\)$/, ''),
    argv: readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0'),
    cwd: readlinkSync(`/proc/${pid}/cwd`),
  }
}
