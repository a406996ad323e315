// How a row ended, in the word that its badge shows and that a search finds.
import type { Status } from '../../../../preload/contract/audit.ts'
import type { StoredEvent } from '../event.ts'

/** The detail of a call's result, overlaid with that of its program's exit. */
export type Ending = Record<string, unknown>

const STATUS_BY_KIND: Partial<Record<StoredEvent['kind'], Status>> = {
  grant: 'Grant',
  pairing: 'Pairing',
  consent: 'Consent',
  receipt: 'Receipt',
  settings: 'Settings',
  kill: 'Kill switch',
  enable: 'Kill switch',
  user: 'You',
  break: 'Altered',
}

/** What a request asks about. Of an agent's own tool Drawbridge sees only the question, and a pairing is `other`. */
export type Topic = 'call' | 'task' | 'own tool' | 'other'

/** For an allowing answer that no call has followed. A task starts with the answer itself. */
const STATUS_ONCE_ALLOWED: Record<Topic, Status> = {
  call: 'Not run',
  task: 'Accepted',
  'own tool': 'Allowed',
  other: 'Accepted',
}

/** @param last The latest request, answer or refusal of the row. */
export function statusOfQuestion(last: StoredEvent, topic: Topic): Status {
  if (last.kind === 'refusal') return last.outcome === 'cancelled' ? 'Cancelled' : 'Refused'
  if (last.kind === 'request') return 'Asked'
  if (last.decision === 'deny') return topic === 'other' ? 'Declined' : 'Refused'
  return last.decision === 'allow' ? STATUS_ONCE_ALLOWED[topic] : 'Unanswered'
}

export function statusOfAction(kind: StoredEvent['kind'], outcome: string | null, ending: Ending): Status {
  if (kind !== 'call' && kind !== 'result' && kind !== 'exit')
    return outcome === null || outcome === 'ok' ? (STATUS_BY_KIND[kind] ?? 'System') : 'Failed'
  if (outcome === null) return 'No result'
  if (outcome === 'approval_pending') return 'Asked'
  if (outcome === 'cancelled' || outcome === 'disabled' || ending.stopped_by) return 'Stopped'
  if (ending.signal) return 'Killed'
  if (typeof ending.exit_code === 'number' && ending.exit_code !== 0) return `Exit ${ending.exit_code}`
  if (outcome !== 'ok' || ending.error) return 'Failed'
  const goesOn = ending.job_id ?? ending.pty_id ?? ending.run_id
  return goesOn && ending.exit_code !== 0 ? 'Started' : 'Done'
}
