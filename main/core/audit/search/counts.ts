// Rows counted by hour and day, under every combination of filters. A chart reads one count a bar, however
// many events there are. Only a search, and a bar that the filter's time cuts, are counted from the rows.
import type { DatabaseSync } from 'node:sqlite'
import type { AuditFilter, AuditRow, Bar, Timeline } from '../../../../preload/contract/audit.ts'
import { HOUR, matchCondition, NO_END, scopeCondition } from './scope.ts'

type Step = Timeline['step']
type Series = keyof Omit<Bar, 'since' | 'until'>
type Tally = Record<Series, number>
type TallyAt = Tally & { at: number }

export type Counted = Pick<AuditRow, 'at' | 'tool' | 'category' | 'decision'> & { clientId: string | null }

const MINUTE = 60_000
/** Never lies across two bars, since every time zone is off by whole quarters of an hour. */
const QUARTER_HOUR = 15 * MINUTE
const DAY = 24 * HOUR
const MOST_BARS = 370
const SERIES = ['allow', 'ask', 'deny', 'other'] as const

export const COUNTS_SCHEMA = `
  CREATE TABLE counts (
    step TEXT, filter TEXT, bucket INTEGER, allow INTEGER, ask INTEGER, deny INTEGER, other INTEGER,
    PRIMARY KEY (step, filter, bucket)
  ) WITHOUT ROWID;`

/** In local time, since that is how people read a day, and some zones are off by half an hour. */
function bucketOf(at: number, step: Step): number {
  if (step === 'minute') return at - (at % MINUTE)
  if (step === 'day') return new Date(at).setHours(0, 0, 0, 0)
  return at - ((at - new Date(at).getTimezoneOffset() * MINUTE) % HOUR)
}

function bucketAfter(bucket: number, step: Step): number {
  // A day can have 23 or 25 hours.
  return bucketOf(bucket + 1.5 * { minute: MINUTE, hour: HOUR, day: DAY }[step], step)
}

function keyOf(...parts: [clientId?: string | null, tool?: string | null, category?: string]): string {
  return JSON.stringify(parts)
}

function emptyTally(): Tally {
  return { allow: 0, ask: 0, deny: 0, other: 0 }
}

/** Gives one row for all that go into the same counts, and how many they are. */
function groupAlike(rows: readonly Counted[]): [Counted, number][] {
  const groups = Map.groupBy(rows, ({ at, clientId, tool, category, decision }) =>
    JSON.stringify([Math.floor(at / QUARTER_HOUR), clientId, tool, category, decision]),
  )
  return [...groups.values()].map((group) => [group[0] as Counted, group.length])
}

/** A row that has changed is taken out as it was, and added as it is. */
export function changeCounts(
  index: DatabaseSync,
  added: readonly Counted[],
  removed: readonly Counted[],
): void {
  const tallies = new Map<string, { step: Step; filter: string; bucket: number; tally: Tally }>()
  function count({ at, clientId, tool, category, decision }: Counted, change: number): void {
    const filters = new Set<string>()
    for (const id of [null, clientId]) {
      for (const name of [null, tool]) filters.add(keyOf(id, name, undefined)).add(keyOf(id, name, category))
    }
    for (const step of ['day', 'hour'] as const) {
      const bucket = bucketOf(at, step)
      for (const filter of filters) {
        const key = `${step} ${bucket} ${filter}`
        const entry = tallies.get(key) ?? { step, filter, bucket, tally: emptyTally() }
        entry.tally[decision ?? 'other'] += change
        tallies.set(key, entry)
      }
    }
  }
  for (const [row, times] of groupAlike(added)) count(row, times)
  for (const [row, times] of groupAlike(removed)) count(row, -times)
  const add = index.prepare(`
    INSERT INTO counts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET allow = allow + excluded.allow,
      ask = ask + excluded.ask, deny = deny + excluded.deny, other = other + excluded.other`)
  for (const { step, filter, bucket, tally } of tallies.values())
    add.run(step, filter, bucket, ...SERIES.map((name) => tally[name]))
}

export function dropEmptyCounts(index: DatabaseSync): void {
  index.exec('DELETE FROM counts WHERE allow + ask + deny + other = 0')
}

function countRows(index: DatabaseSync, filter: AuditFilter, match: string | null, step: Step): TallyAt[] {
  const { since = 0, until = NO_END, category = null } = filter
  if (since >= until) return []
  const { sql, values } = match ? matchCondition(index, filter, match, 'id') : scopeCondition(filter)
  const select = index.prepare(`
    SELECT min(at) AS at, sum(decision IS 'allow') AS allow, sum(decision IS 'ask') AS ask,
      sum(decision IS 'deny') AS deny, sum(decision IS NULL) AS other
    FROM rows WHERE at >= ? AND at < ? AND category = coalesce(?, category) ${sql}
    GROUP BY at / ${step === 'minute' ? MINUTE : QUARTER_HOUR}`)
  return select.all(since, until, category, ...values) as TallyAt[]
}

/** Whole days come from their counts, what is left of them from the counts of hours, and the rest from rows. */
function countSpan(index: DatabaseSync, filter: AuditFilter, step: Step): TallyAt[] {
  if (step === 'minute') return countRows(index, filter, null, step)
  const { since = 0, until = NO_END, clientId, tool, category } = filter
  const start = bucketOf(since, step)
  const from = start === since ? since : bucketAfter(start, step)
  const to = filter.until === undefined ? NO_END : bucketOf(until, step)
  const finer = step === 'day' ? 'hour' : 'minute'
  if (from >= to) return countSpan(index, filter, finer)
  const whole = index
    .prepare(
      'SELECT bucket AS at, * FROM counts WHERE step = ? AND filter = ? AND bucket >= ? AND bucket < ?',
    )
    .all(step, keyOf(clientId, tool, category), from, to) as TallyAt[]
  return [
    ...(since < from ? countSpan(index, { ...filter, until: from }, finer) : []),
    ...whole,
    ...(to < until ? countSpan(index, { ...filter, since: to }, finer) : []),
  ]
}

function talliesOf(index: DatabaseSync, filter: AuditFilter, match: string | null, step: Step): TallyAt[] {
  const tallies = match ? countRows(index, filter, match, step) : countSpan(index, filter, step)
  const { decision } = filter
  if (!decision) return tallies
  return tallies.map((tally) => ({ ...emptyTally(), at: tally.at, [decision]: tally[decision] }))
}

/** @param match The filter's full-text query, if it has words to search for. */
export function countOf(index: DatabaseSync, filter: AuditFilter, match: string | null): number {
  const tallies = talliesOf(index, filter, match, 'day')
  return tallies.reduce((sum, { allow, ask, deny, other }) => sum + allow + ask + deny + other, 0)
}

/** The bars cover the filter's time exactly. The outer two take what lies beyond the chart: older years, and the future. */
export function timelineOf(index: DatabaseSync, filter: AuditFilter, match: string | null): Timeline {
  const now = Date.now()
  const edge = (which: string): number =>
    Number(index.prepare(`SELECT ${which}(at) AS at FROM rows`).get()?.at ?? now)
  const shownUntil = filter.until ?? Math.max(now, filter.since ?? 0) + 1
  const since = filter.since ?? Math.max(0, Math.min(edge('min'), shownUntil - HOUR))
  const until = filter.until ?? Math.max(shownUntil, edge('max') + 1)
  const span = shownUntil - since
  const step = span <= 2 * HOUR ? 'minute' : span <= 4 * DAY ? 'hour' : 'day'
  if (span <= 0) return { step, bars: [] }

  const bars: Bar[] = []
  const firstBucket = bucketOf(Math.max(since, shownUntil - MOST_BARS * DAY), step)
  for (let bucket = firstBucket; bucket < shownUntil; bucket = bucketAfter(bucket, step)) {
    const next = bucketAfter(bucket, step)
    bars.push({
      since: bars.length > 0 ? bucket : since,
      until: next < shownUntil ? next : until,
      ...emptyTally(),
    })
  }
  for (const tally of talliesOf(index, filter, match, step)) {
    const bar = bars.find((one) => tally.at < one.until)
    if (bar) for (const name of SERIES) bar[name] += tally[name]
  }
  return { step, bars }
}
