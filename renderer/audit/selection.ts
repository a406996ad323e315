// What the page shows. It lives in the route, so that other pages can link to it and a crash keeps it.
import { type AuditFilter, CATEGORIES } from '../../preload/contract/audit.ts'
import { navigate, type Route, useRoute } from '../store/route.ts'

type Params = Route['params']

const HOUR = 3_600_000

function midnight(daysAgo: number): number {
  const day = new Date()
  day.setDate(day.getDate() - daysAgo)
  return day.setHours(0, 0, 0, 0)
}

/** Each starts where a bar of the chart does, so that the first bar is a whole one. */
export const PERIODS = {
  hour: { label: 'Last hour', since: () => new Date(Date.now() - HOUR).setSeconds(0, 0) },
  today: { label: 'Today', since: () => midnight(0) },
  day: { label: 'Last 24 hours', since: () => new Date(Date.now() - 23 * HOUR).setMinutes(0, 0, 0) },
  week: { label: 'Last 7 days', since: () => midnight(6) },
  month: { label: 'Last 30 days', since: () => midnight(29) },
}
export type Period = keyof typeof PERIODS

export function periodParams(period: Period): Params {
  return { period, since: String(PERIODS[period].since()), until: undefined }
}

export function spanParams({ since, until }: { since: number; until: number }): Params {
  return { period: 'custom', since: String(since), until: String(until) }
}

export function select(changes: Params): void {
  navigate('audit', { ...useRoute.getState().params, ...changes })
}

export function filterOf({ text, clientId, tool, decision, category, since, until }: Params): AuditFilter {
  return {
    text: text?.trim() || undefined,
    clientId: clientId || undefined,
    tool: tool || undefined,
    decision: (['allow', 'ask', 'deny'] as const).find((name) => name === decision),
    category: CATEGORIES.find((name) => name === category),
    since: since ? Number(since) : undefined,
    until: until ? Number(until) : undefined,
  }
}

export function isFiltered(filter: AuditFilter): boolean {
  return Object.values(filter).some((value) => value !== undefined)
}

export function clearFilter(): void {
  navigate('audit', { view: useRoute.getState().params.view })
}
