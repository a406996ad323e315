// An idle run makes no call whose result could tell it of a late answer, so it gets a message.
import type { Needs } from '../../core/needs.ts'
import { expected } from '../../lib/diagnostics.ts'
import { waitFor } from '../../lib/waiting.ts'
import type { RunStore } from './store.ts'

export function tellIdleRuns({ gate: { lateAnswers } }: Needs<'gate'>, store: Pick<RunStore, 'get'>): void {
  async function tell(runId: string): Promise<void> {
    const run = store.get(runId)
    if (!run) return
    // A run that is working may end its turn without another call.
    await waitFor(run.changed, () => run.state === 'idle' || !run.isLive, {})
    const news = lateAnswers.tell(runId)
    if (news.length > 0) await run.send({ kind: 'drawbridge' }, news.join('\n'))
  }
  lateAnswers.answered.on((clientId) => void tell(clientId).catch(expected('The run has ended')))
}
