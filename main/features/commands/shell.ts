// How a command's text becomes a process: bash, the grammar that the gate parses, with no profile.

import { existsSync } from 'node:fs'
import type { Socket } from 'node:net'
import { redact } from '../../core/audit/redact.ts'
import type { Child, SpawnOrder, Stdio } from '../../core/processes/processes.ts'
import { expected } from '../../lib/diagnostics.ts'
import type { Spawner } from './spawner.ts'
import { shorten, type TaskLaunch } from './task.ts'

export const BASH = existsSync('/bin/bash') ? '/bin/bash' : 'bash'

/** Well under the kernel's limit for one argument. */
const MAX_ARGUMENT_CHARS = 16 * 1024

// `read` fails unless the closing NUL arrives, so a text that was cut short never runs.
const READ_AND_RUN =
  'IFS= read -rd "" -u 3 BASH_EXECUTION_STRING && exec 3<&- && eval "$BASH_EXECUTION_STRING"'

/** Nobody is there to use an editor, a pager or a password prompt. */
export const UNATTENDED_ENV = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'true',
  VISUAL: 'true',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  // Python holds back what it prints to a pipe, so a wait for its log line would never end.
  PYTHONUNBUFFERED: '1',
}

export const TERMINAL_ENV = {
  TERM: 'xterm-256color',
  // What a client or the user types here stays out of the user's own shell history.
  HISTFILE: '',
  BASH_SILENCE_DEPRECATION_WARNING: '1',
}

type ShellStreams = Pick<SpawnOrder, 'env' | 'terminal' | 'onOutput'> & {
  stdio: readonly [Stdio, Stdio, Stdio]
}

export async function spawnShell(
  processes: Spawner,
  launch: TaskLaunch,
  wiring: ShellStreams,
): Promise<Child> {
  const { command, cwd, cwdInside } = launch.plan
  const inArgv = mayShowInArgv(launch)
  const child = await processes.spawn({
    ...wiring,
    owner: launch.client.id,
    confinement: launch.confinement,
    argv: [BASH, '--noprofile', '--norc', '-c', inArgv ? command : READ_AND_RUN],
    cwd: cwdInside ?? cwd,
    stdio: inArgv ? wiring.stdio : [...wiring.stdio, 'pipe'],
    label: shorten(command, 200),
    // While the client waits for a command, the gate names it as the surer author.
    writes: { kind: 'job', title: command },
  })
  if (!inArgv) feed(child.pipes[3], `${command}\0`)
  return child
}

/** Writes all of `text` and closes the pipe. A program is free to exit without reading it. */
export function feed(pipe: Socket | null | undefined, text: string): void {
  pipe?.on('error', expected('The command need not read it')).end(text, () => pipe.destroy())
}

/** Any process can read an argv. The descriptor costs a pipe, which a short, harmless command is spared. */
function mayShowInArgv({ plan: { as, command } }: TaskLaunch): boolean {
  if (as !== 'command' || command.length > MAX_ARGUMENT_CHARS) return false
  // bash would take a leading sign for an option of its own.
  return !/^[-+]/.test(command) && redact(command, []) === command
}
