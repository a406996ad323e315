// What the user has typed and not yet sent. It outlasts the field, and is kept in memory only.
import { create } from 'zustand'

const useDrafts = create<Record<string, string | undefined>>(() => ({}))

/** As `useState('')`, for a field that can leave the page and come back. */
export function useDraft(key: string): [string, (next: string | ((now: string) => string)) => void] {
  const text = useDrafts((drafts) => drafts[key] ?? '')
  return [
    text,
    (next) =>
      useDrafts.setState((drafts) => ({ [key]: typeof next === 'string' ? next : next(drafts[key] ?? '') })),
  ]
}
