// Picks out what a client does that no undo reaches.
import type { LastingAct } from '../../../preload/contract/timeline.ts'
import type { Connection } from '../../core/network/network.ts'
import type { Action } from '../../model/action.ts'
import { asLocalhost } from '../../model/host-pattern.ts'

/** These type, click, submit or upload. The browser's other tools only look. */
const BROWSER_INPUT = ['browser_act', 'browser_file']
const MOST_COMMITS = 10
/** Well above a TLS handshake and a request's headers. */
const LEAST_UPLOAD_BYTES = 16 * 1024

/** Drawbridge cannot read a tunnel, so the bytes in each direction are all that it can go by. */
export function isUpload({ host, sent, received }: Pick<Connection, 'host' | 'sent' | 'received'>): boolean {
  return sent >= LEAST_UPLOAD_BYTES && sent > received && asLocalhost(host) !== 'localhost'
}

export function lastingIn(
  tool: string,
  plan: Action,
  mayWrite = false,
): Pick<LastingAct, 'kind' | 'lines'> | null {
  const of = (kind: LastingAct['kind'], lines: string[] = []): Pick<LastingAct, 'kind' | 'lines'> => ({
    kind,
    lines,
  })
  switch (plan.kind) {
    case 'git':
    case 'credential': {
      const { use } = plan
      if (use.kind !== 'push') return use.kind === 'write' ? of('request') : null
      const { updates, commits } = use.contents
      return of('push', [
        ...updates.slice(0, MOST_COMMITS).map(({ ref, effect }) => `${ref}: ${effect}`),
        ...commits.slice(0, MOST_COMMITS).map(({ id, subject }) => `${id.slice(0, 7)} ${subject}`),
      ])
    }
    case 'command':
      return plan.confined ? null : of('unconfined', [plan.command])
    case 'typing':
      return plan.confined ? null : of('unconfined')
    case 'server-tool':
      return mayWrite ? of('server') : null
    case 'site':
      return BROWSER_INPUT.includes(tool) ? of('browser') : null
    case 'app':
      return tool === 'gui_act' || tool === 'gui_launch' ? of('desktop') : null
    default:
      return null
  }
}
