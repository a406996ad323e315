// Runs a server that is not saved, just long enough to list its tools. No client is offered it.
import type { TestResult } from '../../../../preload/contract/servers.ts'
import { doNothing } from '../../../lib/diagnostics.ts'
import type { Inspection } from '../receipts/inspection.ts'
import { ServerLog } from '../running/log.ts'
import { runSession } from '../running/session.ts'
import type { ServerParts } from '../server.ts'

export async function tryServer(
  parts: ServerParts,
  inspection: Inspection,
  values: ReadonlyMap<string, string>,
  cancelled: AbortSignal,
): Promise<TestResult> {
  // Under its own id, so that ending it stops no process of the saved server, and it gets none of that one's sign-in.
  const entry = { ...inspection.entry, id: `${inspection.entry.id}_test` }
  const log = new ServerLog(new Set([...parts.keychain.secrets, ...values.values()]), doNothing)
  const listed = new AbortController()
  let tools: string[] = []
  const end = await runSession(parts, {
    inspection: { ...inspection, entry },
    delivery: parts.secrets.deliverValues(inspection.launch, values),
    log,
    signal: AbortSignal.any([cancelled, listed.signal]),
    onTools(all) {
      tools = all.map(({ name }) => name)
      listed.abort()
    },
  }).finally(() => parts.places.forget(entry.id))
  if (listed.signal.aborted) return { outcome: 'works', cause: null, tools, log: log.read() }
  const cause = end?.cause ?? 'Its files changed while it was starting. Test it again.'
  return { outcome: end?.signIn ? 'needs-sign-in' : 'failed', cause, tools, log: log.read() }
}
