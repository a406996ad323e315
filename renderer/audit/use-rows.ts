// The rows of the list: the newest page while it follows the log, and older pages as the user scrolls.
import { useEffect, useRef, useState } from 'react'
import type { AuditFilter, AuditPage } from '../../preload/contract/audit.ts'
import { send } from '../store/commands.ts'
import { useHead } from './use-head.ts'

export interface Rows {
  page: AuditPage | null
  error: string | null
  /** Events were recorded since the rows were read. */
  isBehind: boolean
  loadOlder(): void
  reload(): void
}

/** @param before Starts below this id, not at the newest row. */
export function useRows(filter: AuditFilter, before: number | undefined, isFollowing: boolean): Rows {
  const head = useHead(250)
  const key = JSON.stringify([filter, before])
  const [shown, setShown] = useState<{ page: AuditPage; key: string; head: number } | null>(null)
  const [error, setError] = useState<string | null>(null)
  const [isLoading, setLoading] = useState(false)
  const asked = useRef('')

  // One query at a time. Whatever changed meanwhile is caught up with by the next.
  async function load(older?: typeof shown): Promise<void> {
    setLoading(true)
    try {
      const rows = older?.page.rows ?? []
      const page = await send('audit.rows', { filter, before: rows.at(-1)?.id ?? before })
      setShown({ key, head: older?.head ?? head, page: { ...page, rows: [...rows, ...page.rows] } })
      setError(null)
    } catch (failure) {
      setError((failure as Error).message)
    } finally {
      setLoading(false)
    }
  }

  useEffect(() => {
    const isCurrent = shown?.key === key && (shown.head === head || !isFollowing)
    if (isLoading || isCurrent || (error !== null && asked.current === key + head)) return
    asked.current = key + head
    void load()
  })

  return {
    page: shown?.page ?? null,
    error,
    isBehind: shown !== null && shown.head !== head,
    loadOlder: () =>
      void (!isLoading && error === null && shown?.key === key && shown.page.hasMore && load(shown)),
    reload: () => void load(),
  }
}
