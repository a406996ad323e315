// Written from the manuals of ps and lsof, and untested.
import type { Processes } from '../processes/processes.ts'
import type { ProcessFacts } from './program.ts'

export async function readProcessDarwin(
  pid: number,
  processes: Pick<Processes, 'capture'>,
): Promise<ProcessFacts> {
  const printed = async (...argv: string[]): Promise<string> =>
    (await processes.capture(argv, { cwd: '/' })).stdout.toString()
  const [status, files] = await Promise.all([
    printed('/bin/ps', '-ww', '-o', 'ppid=,args=', '-p', String(pid)),
    // ps would give argv[0], which is the process's own claim.
    printed('/usr/sbin/lsof', '-a', '-d', 'cwd,txt', '-Ffn', '-p', String(pid)),
  ])
  const [parentPid, ...argv] = status.trim().split(/\s+/)
  const executable = /^ftxt\nn(.+)$/m.exec(files)?.[1]
  if (!executable) throw new Error(`lsof names no program for process ${pid}`)
  return { parentPid: Number(parentPid), executable, argv, cwd: /^fcwd\nn(.+)$/m.exec(files)?.[1] ?? '/' }
}
