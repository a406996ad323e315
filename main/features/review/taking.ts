// Takes the checkpoint that a client waits for, and tells the user if it is late or fails.
import type { Checkpoint } from '../../../preload/contract/checkpoints.ts'
import { abbreviateHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { messageOf } from '../../model/failure.ts'

/** A request holds its call for 45 s, and clients give up on it after 60. */
export const WAIT_MS = 10_000

export interface TakingParts extends Needs<'audit' | 'notices' | 'paths'> {
  take(about: Checkpoint): Promise<void>
  markLate(id: string): Promise<void>
}

/** Resolves when the checkpoint is complete, has failed, or has taken too long to wait for. */
export function takeInTime(parts: TakingParts, about: Checkpoint): Promise<void> {
  const { audit, notices, paths } = parts
  const folder = abbreviateHome(about.folder, paths.home)
  const detail = { checkpoint_id: about.id, folder: about.folder }
  const waiting = Promise.withResolvers<void>()
  const warn = (tone: 'warning' | 'failure', title: string, lines: string[]): void => {
    notices.show({ id: `checkpoint ${folder}`, tone, title, lines })
    audit.note({ kind: 'system', summary: title, outcome: 'error', detail: { ...detail, error: lines[0] } })
  }

  let isLate = false
  const timer = setTimeout(() => {
    isLate = true
    warn('warning', `The checkpoint of ${folder} is late`, [
      `After ${WAIT_MS / 1000} s, ${about.client} went ahead without it.`,
      'What it changes before the checkpoint is complete may not show under Changes, and cannot be restored.',
    ])
    waiting.resolve()
  }, WAIT_MS)

  void parts
    .take(about)
    .then(async () => {
      clearTimeout(timer)
      if (isLate) await parts.markLate(about.id)
      audit.note({ kind: 'system', summary: `Took a checkpoint of ${folder}`, detail })
    })
    .catch((error) => {
      clearTimeout(timer)
      warn('failure', `There is no checkpoint of ${folder}`, [
        messageOf(error),
        `${about.client} goes ahead without one, so what its commands change there cannot be restored.`,
      ])
    })
    .finally(waiting.resolve)
  return waiting.promise
}
