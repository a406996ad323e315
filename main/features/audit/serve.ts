// What the log offers once the rest of main exists: `audit_tail`, the window's page, and upkeep.

import { basename } from 'node:path'
import { Reader } from '../../core/audit/reader.ts'
import type { OpenLog } from '../../core/audit/start.ts'
import { Verifier } from '../../core/audit/verifier.ts'
import type { Needs } from '../../core/needs.ts'
import { logged } from '../../lib/diagnostics.ts'
import { Failure } from '../../model/failure.ts'
import { Exporter } from './exporter.ts'
import { auditTail } from './tail-tool.ts'
import { startUpkeep } from './upkeep.ts'

type Parts = Needs<
  'paths' | 'clock' | 'host' | 'view' | 'health' | 'notices' | 'audit' | 'settings' | 'tools' | 'onQuit'
>

/** Long enough that paging and typing a search do not each start a worker. */
const LINGER_MS = 20_000

export function serveAudit(core: Parts, { log, writer, settled, evidence }: OpenLog): void {
  const { view, paths, health, notices } = core
  const reader = new Reader(paths, LINGER_MS)
  const verifier = new Verifier({ paths, health, writer, evidence })
  const exporter = new Exporter(core)

  const read: Reader['run'] = (name, ...args) => {
    log.flush()
    return reader.run(name, ...args)
  }
  core.tools.set('audit', [auditTail(read)])
  startUpkeep(core, { log, writer, settled, reader, verifier })

  // The writer's revision changes only through another program, or when the store had to be opened again.
  let revision = writer.revision()
  settled.on(() => {
    const before = revision
    revision = writer.revision()
    if (revision !== before) verifier.verify().catch(logged('Verifying the audit log'))
  })

  view.slice('auditHead', () => writer.head?.id ?? 0, [log.appended, writer.found])
  view.slice(
    'audit',
    () => ({
      verdict: verifier.verdict,
      progress: { verify: verifier.progress, export: exporter.progress, index: reader.progress },
    }),
    [verifier.changed, exporter.changed, reader.progressed],
  )
  view.handle('audit.rows', ({ filter, limit, before }) => read('page', filter, limit, before))
  view.handle('audit.timeline', ({ filter }) => read('timeline', filter))
  view.handle('audit.facets', () => read('facets'))
  view.handle('audit.digest', ({ filter, limit }) => read('digest', filter, limit))
  view.handle('audit.record', async ({ id }) => {
    const record = await read('record', id)
    if (!record) throw new Failure('not_found', `Event ${id} is no longer in the log.`)
    return record
  })
  view.handle('audit.verify', async ({ again }) => {
    if (again || (verifier.progress === null && verifier.isStale)) await verifier.verify()
  })
  view.handle('audit.export', async ({ format, filter }) => {
    const isFiltered = Object.values(filter).some((value) => value !== undefined)
    if (isFiltered) await read('catchUp')
    return exporter.export(format, isFiltered ? filter : null)
  })
  view.handle('audit.cancelExport', () => exporter.cancel())
  view.handle('audit.startAfresh', async () => {
    const { verdict } = verifier
    if (verdict?.state !== 'altered') throw new Failure('conflict', 'Only an altered log can be set aside.')
    await Promise.all([reader.stop(), verifier.stop(), exporter.cancel()])
    const summary = `Started a new log, and set the old one aside as ${basename(writer.startAfresh())}`
    log.record({ kind: 'user', summary, decidedBy: 'the user', detail: { verdict: verdict.summary } })
    notices.dismiss('audit-break')
    await verifier.verify()
  })

  view.detached.on(() => reader.rest())
  core.onQuit(() => Promise.all([reader.stop(), verifier.stop(), exporter.cancel()]))
}
