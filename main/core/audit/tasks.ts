// The work that is too slow for main's thread. Each task opens the files anew, so it always sees the log in place.
import { createWriteStream } from 'node:fs'
import type { DatabaseSync } from 'node:sqlite'
import type { AuditFilter, Exported, ExportFormat } from '../../../preload/contract/audit.ts'
import { doNothing } from '../../lib/diagnostics.ts'
import { Events, isDamage } from './database.ts'
import type { StoredEvent } from './event.ts'
import { exportEvents } from './export.ts'
import { catchUp, isIndexOf, openIndex, removeIndex } from './search/indexer.ts'
import { Search } from './search/search.ts'
import { type Evidence, verify } from './verify.ts'

export interface TaskContext {
  files: { log: string; index: string }
  progress(share: number): void
}

function searching<Result>({ files, progress }: TaskContext, ask: (search: Search) => Result): Result {
  using events = Events.openToRead(files.log)
  const answer = (index: DatabaseSync): Result => {
    catchUp(index, events, progress)
    return ask(new Search(index, events))
  }
  try {
    using index = openIndex(files.index)
    if (isIndexOf(index, events)) return answer(index)
  } catch (error) {
    if (!isDamage(error)) throw error
  }
  removeIndex(files.index)
  using index = openIndex(files.index)
  return answer(index)
}

export const tasks = {
  catchUp: (context: TaskContext) => searching(context, doNothing),
  page: (context: TaskContext, filter: AuditFilter, limit: number, before?: number) =>
    searching(context, (search) => search.page(filter, limit, before)),
  record: (context: TaskContext, id: number) => searching(context, (search) => search.record(id)),
  timeline: (context: TaskContext, filter: AuditFilter) =>
    searching(context, (search) => search.timeline(filter)),
  facets: (context: TaskContext) => searching(context, (search) => search.facets()),
  digest: (context: TaskContext, filter: AuditFilter, limit: number) =>
    searching(context, (search) => search.digest(filter, limit)),
  verify: ({ progress }: TaskContext, evidence: Evidence) => verify(evidence, progress),

  /** With a filter, the index must be level with the log. */
  async export(
    { files, progress }: TaskContext,
    path: string,
    format: ExportFormat,
    filter: AuditFilter | null,
  ): Promise<Omit<Exported, 'path'>> {
    using events = Events.openToRead(files.log)
    using index = filter && openIndex(files.index)
    const [firstId, lastId] = [events.start().id, events.last()?.id ?? 0]
    let rows = 0
    function* matching(search: Search, wanted: AuditFilter): Generator<StoredEvent> {
      for (const row of search.eventsByRow(wanted)) {
        rows++
        yield* row
      }
    }
    const chosen = filter && index ? matching(new Search(index, events), filter) : events.all()
    const output = createWriteStream(path, { flags: 'wx', mode: 0o600 })
    const count = await exportEvents(chosen, format, output, (id) =>
      progress((id - firstId) / (lastId - firstId)),
    )
    return { events: count, rows: filter && rows }
  },
}

export type TaskName = keyof typeof tasks
export type TaskArguments<Name extends TaskName> =
  Parameters<(typeof tasks)[Name]> extends [TaskContext, ...infer Rest] ? Rest : never
export type TaskResult<Name extends TaskName> = Awaited<ReturnType<(typeof tasks)[Name]>>

export interface ReaderApi {
  run(name: TaskName, args: unknown[]): unknown
}
