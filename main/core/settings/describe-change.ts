import type { Settings } from '../../model/settings.ts'
import { findLoosenings } from './loosening.ts'

const MOST_LISTED = 20

/** A change in words, for the audit log. What it tightens is what going back would loosen. */
export function describeChange(from: Settings, to: Settings): string {
  const tightened = findLoosenings(to, from)
    .filter(({ description }) => !/^(Changes|Moves)/.test(description))
    .map(({ description }) =>
      description === 'Turns Strict approvals off'
        ? 'Turns Strict approvals on'
        : `No longer ${description.replace(/^./, (first) => first.toLowerCase())}`,
    )
  const all = [...findLoosenings(from, to).map(({ description }) => description), ...tightened]
  const more = all.length > MOST_LISTED ? `; and ${all.length - MOST_LISTED} more` : ''
  return all.slice(0, MOST_LISTED).join('; ') + more || 'Changes the settings'
}
