// Asks the user's login shell for its environment. An app started from a launcher has a bare one.
import { randomUUID } from 'node:crypto'
import { messageOf } from '../../model/failure.ts'
import type { Health } from '../health/health.ts'
import type { Variables } from './environment.ts'
import type { Processes } from './processes.ts'

const PATIENCE_MS = 10_000

/** Gives null if the shell was killed, as by the kill switch, and nothing if it does not answer. */
export async function readLoginShell(
  capture: Processes['capture'],
  start: Variables,
  health: Health,
): Promise<Variables | null> {
  const { SHELL: shell = '/bin/sh', HOME: home = '/' } = start
  // Profiles print greetings. Interactive too, because nvm and its kin install themselves in .bashrc.
  const mark = randomUUID()
  const argv = [shell, '-i', '-l', '-c', `printf ${mark}; /usr/bin/env -0; printf ${mark}`]
  const signal = AbortSignal.timeout(PATIENCE_MS)
  try {
    const { exit, stdout } = await capture(argv, { cwd: home, env: { ...start, TERM: 'dumb' }, signal })
    if (exit.signal === 'SIGKILL') return null
    const [, listing] = stdout.toString().split(mark)
    if (!listing) throw new Error('it exited before it ran a command')
    const entries = listing.split('\0').map((entry) => /^([^=]+)=(.*)$/s.exec(entry)?.slice(1))
    return Object.fromEntries(entries.filter((entry) => entry !== undefined))
  } catch (error) {
    const cause = signal.aborted ? `no answer in ${PATIENCE_MS / 1000} s` : messageOf(error)
    health.report({
      id: 'login-shell',
      title: 'Login shell',
      state: 'warning',
      detail: `${shell} did not give its PATH (${cause}), so commands may not find your tools.`,
      mend: 'Make your shell profile skip prompts and `exec` when TERM is dumb, then restart Drawbridge.',
    })
    return {}
  }
}
