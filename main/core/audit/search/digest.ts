// "What did this client do since this morning?": the files, commands, sites and refusals of the matching rows.
import type { AuditFilter, AuditRecord, Digest, DigestSection } from '../../../../preload/contract/audit.ts'
import { planOf, shorten, writtenPaths } from './row.ts'
import type { Search } from './search.ts'

const MOST_ROWS = 1000

function text(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined
}

const ITEMS: Record<keyof Digest, (record: AuditRecord) => string[]> = {
  change: ({ outcome, detail, result }) => {
    const paths = result?.detail?.paths
    if (Array.isArray(paths)) return paths.map(String)
    // A write that has no result may well have happened.
    return outcome === 'ok' || outcome === null ? writtenPaths(planOf(detail)) : []
  },
  command: ({ detail, summary }) => [text(planOf(detail).command) ?? summary],
  site: ({ detail, result, summary }) => {
    const urls = [planOf(detail).url, result?.detail?.url].flatMap((url) => text(url) ?? [])
    return urls.length > 0 ? urls.map((url) => URL.parse(url)?.host || url) : [summary]
  },
  refusal: ({ summary, command }) => [command ? `${summary}: ${command}` : summary],
}

function sectionOf(search: Search, filter: AuditFilter, category: keyof Digest): DigestSection {
  const records = search.records({ ...filter, category }, MOST_ROWS + 1)
  const items = new Map<string, DigestSection['items'][number]>()
  for (const record of records.slice(0, MOST_ROWS)) {
    for (const whole of new Set(ITEMS[category](record))) {
      const item = items.get(whole) ?? { text: shorten(whole), times: 0, id: record.id }
      item.times++
      items.set(whole, item)
    }
  }
  return {
    items: [...items.values()].slice(0, MOST_ROWS),
    isPartial: Math.max(records.length, items.size) > MOST_ROWS,
  }
}

export function digestOf(search: Search, filter: AuditFilter): Digest {
  return {
    change: sectionOf(search, filter, 'change'),
    command: sectionOf(search, filter, 'command'),
    site: sectionOf(search, filter, 'site'),
    refusal: sectionOf(search, filter, 'refusal'),
  }
}
