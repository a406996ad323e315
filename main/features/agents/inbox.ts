// Who may speak to a run, and through its socket. Both go by what Drawbridge knows, never by what is claimed.

import type { Needs } from '../../core/needs.ts'
import { RateLimiter } from '../../lib/rate-limiter.ts'
import type { Identify } from '../../model/bridge.ts'
import type { Client, ClientRef, Peer } from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import { type Sender, starterIdOf } from '../../model/run.ts'
import type { Run } from './run.ts'

const MOST_SHOWN_PER_MINUTE = 20

export class Inboxes {
  readonly #core: Needs<'audit' | 'notices' | 'processes'>
  readonly #shown = new RateLimiter(MOST_SHOWN_PER_MINUTE, 60_000)

  constructor(core: Needs<'audit' | 'notices' | 'processes'>) {
    this.#core = core
  }

  /** Admits to a run's socket only the processes of that run. */
  doorOf(run: Run): Identify {
    // Judged once, as the connection opens: later, the same process id may be another process's.
    const verdicts = new WeakMap<Peer, boolean>()
    return async (peer) => {
      if (!verdicts.has(peer)) {
        const isOwn = peer.uid === process.getuid?.() && this.#core.processes.ownerOf(peer.pid) === run.id
        verdicts.set(peer, isOwn)
        if (!isOwn) this.reject(run, `a connection from process ${peer.pid}, which is not part of the run`)
      }
      if (verdicts.get(peer) && run.isLive) return run.id
      throw new Failure('denied', 'This socket belongs to an agent run that you are not part of.')
    }
  }

  /**
   * Audits and shows a refusal.
   * @param what Follows "Refused".
   * @param call The call that is refused, if it is one.
   */
  reject(run: Run, what: string, call?: { client: ClientRef; callId?: number }): void {
    if (!this.#shown.take(run.id)) return
    const more = this.#shown.left(run.id) === 0 ? ' More refusals in this minute are not listed.' : ''
    const text = `Refused ${what}.${more}`
    this.#core.audit.note({
      kind: 'refusal',
      client: call?.client ?? run.client,
      callId: call?.callId,
      summary: text,
      decision: 'deny',
      decidedBy: `the bounds of ${run.id}`,
      outcome: 'denied',
    })
    this.#core.notices.show({
      id: `refusal ${run.id}`,
      tone: 'warning',
      title: run.client.name,
      lines: [text],
    })
    run.transcript.add({ kind: 'warning', text })
  }
}

/**
 * A run's allowlist: whoever started it, and its own workers. Null for anyone else.
 * @param own The client's run, if it is one.
 */
export function senderFor(recipient: Run, { id, name }: Client, own: Run | undefined): Sender | null {
  if (starterIdOf(recipient.record) === id) return recipient.record.starter
  return own?.isLive && starterIdOf(own.record) === recipient.id ? { kind: 'worker', id, name } : null
}
