// What the user is told of a long run's end.
import type { WorkEnd } from '../../core/away/work.ts'
import type { Run } from './run.ts'

/** The kill switch and Quit are the user's too. A limit or the end of its task may come as a surprise. */
const USERS_OWN_STOPS = [
  'the user',
  'the kill switch',
  'the quitting of Drawbridge',
  'the closing of its terminal',
]

/** Null if the user ended the run, in the window or with Ctrl+C. */
export function workEndOf({
  facts,
  exit,
  stoppedBy,
}: Pick<Run, 'facts' | 'exit' | 'stoppedBy'>): WorkEnd | null {
  if (!exit || USERS_OWN_STOPS.includes(stoppedBy ?? '')) return null
  if (exit.signal === 'SIGINT' || exit.signal === 'SIGHUP' || exit.code === 130) return null
  const ending = exit.signal ? `Killed by ${exit.signal}.` : `Exit code ${exit.code}.`
  return {
    kind: 'run',
    page: 'activity',
    owner: facts.client.name,
    label: facts.command,
    result: exit.code === 0 && !stoppedBy ? 'finished' : 'failed',
    how: stoppedBy ? `Stopped by ${stoppedBy}.` : ending,
  }
}
