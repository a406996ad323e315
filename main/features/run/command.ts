// From what the user typed to what a run starts: its folder, its program and its variables.
import { isAbsolute } from 'node:path'
import { fixedPaths } from '../../core/confinement/places.ts'
import { abbreviateHome, isInside, type Paths } from '../../core/host/paths.ts'
import type { Variables } from '../../core/processes/environment.ts'
import { asTheKernelReads, findProgram, statOf } from '../../core/programs/files.ts'
import { realFolder } from '../../core/settings/folders.ts'
import { isCompanyVariable } from '../../lib/company-network.ts'
import type { TypedCommand } from '../../model/covered-agent.ts'
import { Failure } from '../../model/failure.ts'
import type { RunRequest } from './cli-request.ts'

/** They say what kind of terminal the user has, and how they like to work in it. None leads out of the sandbox. */
const TERMINAL_VARIABLES =
  /^(TERM|TERM_PROGRAM(_VERSION)?|COLORTERM|COLORFGBG|(NO|FORCE)_COLOR|CLICOLOR(_FORCE)?|LS_?COLORS|LANG|LANGUAGE|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)|TZ|EDITOR|VISUAL|PAGER|LESS|CI|VIRTUAL_ENV|CONDA_PREFIX)$/

/** A failure for which shells have an exit code of their own. */
export class CannotExecute extends Failure {
  readonly exitCode: 126 | 127

  constructor(message: string, exitCode: 126 | 127) {
    super('not_found', message)
    this.exitCode = exitCode
  }
}

export function resolveCommand({ argv, env, folder: typed }: RunRequest, paths: Paths): TypedCommand {
  const folder = realFolder(typed)
  if (!folder) throw new Failure('not_found', 'the current folder no longer exists.')
  assertUsable(folder, paths)
  const [name = ''] = argv
  const executable = findProgram(name, folder, env.PATH ?? '/usr/bin:/bin')
  if (executable) return { argv, executable, folder, env }
  if (name.includes('/') && statOf(asTheKernelReads(folder, name)))
    throw new CannotExecute(`${name}: not an executable file.`, 126)
  const advice = /\s/.test(name) ? " For a shell's syntax, use `drawbridge run -- sh -c '…'`." : ''
  throw new CannotExecute(`${name}: command not found.${advice}`, 127)
}

function assertUsable(folder: string, paths: Paths): void {
  const refuse = (why: string): never => {
    throw new Failure(
      'denied',
      `a run can change all of its folder, and ${why}. Go to a project's folder first.`,
    )
  }
  if (folder === paths.home) refuse('this is your home folder')
  if (isInside(paths.home, folder)) refuse(`${folder} holds your home folder`)
  const { own, credentials } = fixedPaths(paths)
  if ([...own, ...credentials].some((path) => isInside(folder, path)))
    refuse(`${abbreviateHome(folder, paths.home)} holds credentials or Drawbridge's own files`)
}

/**
 * The variables of the user's terminal that a run gets. The others can hold keys.
 * @param allowed The names in `allowlist.env`.
 */
export function passedVariables(env: Variables, allowed: readonly string[]): Variables {
  // A proxy's address can hold a password, and the sandbox has its own way out and its own authorities.
  const isPassed = (name: string): boolean =>
    TERMINAL_VARIABLES.test(name) || (allowed.includes(name) && !isCompanyVariable(name))
  return Object.fromEntries(Object.entries(env).filter(([name]) => isPassed(name)))
}

/** What the terminal's PATH has beyond the sandbox's, such as a virtual environment that was activated there. */
export function addedToPath(terminal: Variables, sandbox: Variables): string[] {
  const known = (sandbox.PATH ?? '').split(':')
  return (terminal.PATH ?? '').split(':').filter((entry) => isAbsolute(entry) && !known.includes(entry))
}
