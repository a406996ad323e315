// Rows counted by minute, hour and day, under every combination of filters. A chart reads one count a bar,
// however many events there are.
import type { DatabaseSync } from 'node:sqlite'
import type { AuditFilter, AuditRow, Bar, Timeline } from '../../../../preload/contract/audit.ts'

type Step = Timeline['step']
type Tally = Omit<Bar, 'since' | 'until'>

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const DAY = 24 * HOUR
const MINUTES_KEPT_MS = DAY
const MOST_BARS = 370

export const COUNTS_SCHEMA = `
  CREATE TABLE counts (
    step TEXT, scope TEXT, bucket INTEGER, allow INTEGER, ask INTEGER, deny INTEGER, other INTEGER,
    PRIMARY KEY (step, scope, bucket)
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

function scopeOf(
  clientId: string | undefined,
  tool: string | null | undefined,
  category: string | undefined,
): string {
  return JSON.stringify([clientId, tool, category])
}

export function addCounts(database: DatabaseSync, rows: readonly AuditRow[]): void {
  const tallies = new Map<string, Map<number, Tally>>()
  const oldestMinute = Date.now() - MINUTES_KEPT_MS
  for (const { at, client, tool, category, decision } of rows) {
    const steps: Step[] = at >= oldestMinute ? ['day', 'hour', 'minute'] : ['day', 'hour']
    const scopes = new Set<string>()
    for (const clientId of [undefined, client?.id]) {
      for (const name of [undefined, tool])
        scopes.add(scopeOf(clientId, name, undefined)).add(scopeOf(clientId, name, category))
    }
    for (const step of steps) {
      const bucket = bucketOf(at, step)
      for (const scope of scopes) {
        const buckets = tallies.get(`${step} ${scope}`) ?? new Map<number, Tally>()
        const tally = buckets.get(bucket) ?? { allow: 0, ask: 0, deny: 0, other: 0 }
        tally[decision ?? 'other']++
        tallies.set(`${step} ${scope}`, buckets.set(bucket, tally))
      }
    }
  }
  const add = database.prepare(`
    INSERT INTO counts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET allow = allow + excluded.allow,
      ask = ask + excluded.ask, deny = deny + excluded.deny, other = other + excluded.other`)
  for (const [key, buckets] of tallies) {
    const space = key.indexOf(' ')
    for (const [bucket, { allow, ask, deny, other }] of buckets) {
      add.run(key.slice(0, space), key.slice(space + 1), bucket, allow, ask, deny, other)
    }
  }
}

export function dropOldMinutes(database: DatabaseSync): void {
  database
    .prepare("DELETE FROM counts WHERE step = 'minute' AND bucket < ?")
    .run(Date.now() - MINUTES_KEPT_MS - MINUTE)
}

export function dropCountsBefore(database: DatabaseSync, at: number): void {
  const drop = database.prepare('DELETE FROM counts WHERE step = ? AND bucket < ?')
  for (const step of ['minute', 'hour', 'day'] as const) drop.run(step, bucketOf(at, step))
}

/** @param firstAt When the log starts, for a filter without `since`. */
export function timelineOf(database: DatabaseSync, filter: AuditFilter, firstAt: number): Timeline {
  const until = filter.until ?? Date.now() + 1
  const since = Math.max(filter.since ?? Math.min(firstAt, until - HOUR), until - MOST_BARS * DAY)
  const hasMinutes = until - since <= 2 * HOUR && since >= Date.now() - MINUTES_KEPT_MS
  const step = hasMinutes ? 'minute' : until - since <= 4 * DAY ? 'hour' : 'day'

  const bars = new Map<number, Bar>()
  for (let bucket = bucketOf(since, step); bucket < until; bucket = bucketAfter(bucket, step)) {
    bars.set(bucket, { since: bucket, until: bucketAfter(bucket, step), allow: 0, ask: 0, deny: 0, other: 0 })
  }
  const counted = database
    .prepare('SELECT * FROM counts WHERE step = ? AND scope = ? AND bucket >= ? AND bucket < ?')
    .all(step, scopeOf(filter.clientId, filter.tool, filter.category), bucketOf(since, step), until)
  for (const counts of counted) {
    // The time zone may have changed since it was counted.
    const bar = bars.get(bucketOf(Number(counts.bucket), step))
    if (!bar) continue
    for (const name of filter.decision ? [filter.decision] : (['allow', 'ask', 'deny', 'other'] as const)) {
      bar[name] += Number(counts[name])
    }
  }
  return { step, bars: [...bars.values()] }
}
