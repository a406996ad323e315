// The virtual list. It follows the log while it is scrolled to the top, and holds still anywhere else.
import { useVirtualizer } from '@tanstack/react-virtual'
import { ArrowUp, ScrollText, SearchX } from 'lucide-react'
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react'
import type { AuditFilter, AuditRow } from '../../preload/contract/audit.ts'
import { Button } from '../components/button.tsx'
import { formatDuration, shortenHome } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Empty, ErrorState, Loading } from '../components/states.tsx'
import { useApp } from '../store/state.ts'
import { CATEGORY_LABELS, describeIndexing, formatWhen, StatusBadge } from './labels.tsx'
import styles from './list.module.css'
import { clearFilter, isFiltered } from './selection.ts'
import { type Rows, useRows } from './use-rows.ts'

const ROW_HEIGHT = 46
/** Beyond this the list starts over from its last row, so that its memory stays bounded. */
const MOST_ROWS = 5000
const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
}

function RowContent({ row }: { row: AuditRow }): ReactNode {
  const Icon = CATEGORY_LABELS[row.category].icon
  const home = useApp((state) => state.app.home)
  const about = [row.client?.name, row.tool, row.decidedBy].filter(Boolean).join(' · ')
  return (
    <>
      <span className={styles.when}>{formatWhen(row.at)}</span>
      <Icon aria-hidden />
      <span className={styles.text}>
        <span className={styles.title}>
          {row.command !== null && <Inert text={row.command} mono truncate />}
          <Inert text={shortenHome(row.summary, home)} truncate limit={300} />
        </span>
        <span className="small muted">
          <Inert text={shortenHome(about, home) || 'Drawbridge'} truncate limit={300} />
        </span>
      </span>
      <span className={styles.duration}>{row.durationMs !== null && formatDuration(row.durationMs)}</span>
      <StatusBadge row={row} />
    </>
  )
}

function Placeholder({ rows, filter }: { rows: Rows; filter: AuditFilter }): ReactNode {
  const indexed = useApp((state) => state.audit.progress.index)
  if (rows.error) return <ErrorState message={rows.error} onRetry={rows.reload} />
  if (!rows.page) return <Loading label={indexed === null ? undefined : describeIndexing(indexed)} />
  if (isFiltered(filter)) {
    return (
      <Empty
        icon={SearchX}
        title="No event matches"
        action={<Button onClick={clearFilter}>Show all events</Button>}
      />
    )
  }
  return (
    <Empty icon={ScrollText} title="Nothing has happened yet">
      Every call, decision and change of settings will show here as it happens.
    </Empty>
  )
}

export function EventList({ filter, onOpen }: { filter: AuditFilter; onOpen(id: number): void }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null)
  const [isAtTop, setAtTop] = useState(true)
  const [before, setBefore] = useState<number>()
  const [activeId, setActiveId] = useState<number>()
  const isFollowing = isAtTop && before === undefined
  const loaded = useRows(filter, before, isFollowing)
  const rows = loaded.error ? [] : (loaded.page?.rows ?? [])
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  })
  const items = virtualizer.getVirtualItems()
  const isNearEnd = (items.at(-1)?.index ?? 0) > rows.length - 30 && loaded.page?.hasMore
  const activeIndex = rows.findIndex((row) => row.id === activeId)

  function startAt(id: number | undefined): void {
    setBefore(id)
    setAtTop(true)
    scroller.current?.scrollTo({ top: 0 })
  }
  useEffect(() => startAt(undefined), [JSON.stringify(filter)])
  useEffect(() => {
    if (isNearEnd && !isAtTop && rows.length < MOST_ROWS) loaded.loadOlder()
  })

  function onKeyDown(event: KeyboardEvent): void {
    const step = STEPS[event.key]
    if (step !== undefined) {
      const index = Math.max(0, Math.min(rows.length - 1, activeIndex + step))
      setActiveId(rows[index]?.id)
      virtualizer.scrollToIndex(index)
    } else if ((event.key === 'Enter' || event.key === ' ') && activeId !== undefined) onOpen(activeId)
    else return
    event.preventDefault()
  }

  if (rows.length === 0) {
    return (
      <div className={`card ${styles.frame}`}>
        <Placeholder rows={loaded} filter={filter} />
      </div>
    )
  }
  return (
    <div className={`card ${styles.frame}`}>
      <div
        ref={scroller}
        className={styles.scroller}
        role="listbox"
        aria-label="Events"
        aria-activedescendant={
          items.some(({ index }) => index === activeIndex) ? `event-${activeId}` : undefined
        }
        tabIndex={0}
        onKeyDown={onKeyDown}
        onScroll={(event) => setAtTop(event.currentTarget.scrollTop < ROW_HEIGHT / 2)}
      >
        <div style={{ height: virtualizer.getTotalSize() }} role="presentation" />
        {items.map(({ index, start }) => {
          const row = rows[index] as AuditRow
          return (
            // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list keeps the focus and takes the keys
            <div
              key={row.id}
              id={`event-${row.id}`}
              className={styles.row}
              style={{ top: start, height: ROW_HEIGHT }}
              role="option"
              aria-selected={row.id === activeId}
              aria-posinset={index + 1}
              aria-setsize={loaded.page?.hasMore ? -1 : rows.length}
              onClick={() => {
                setActiveId(row.id)
                onOpen(row.id)
              }}
            >
              <RowContent row={row} />
            </div>
          )
        })}
      </div>
      {!isFollowing && (loaded.isBehind || before !== undefined) && (
        <Button className={styles.newest} size="small" icon={ArrowUp} onClick={() => startAt(undefined)}>
          Back to the newest
        </Button>
      )}
      {isNearEnd && rows.length >= MOST_ROWS && (
        <Button className={styles.older} size="small" onClick={() => startAt(rows.at(-1)?.id)}>
          Show older events
        </Button>
      )}
    </div>
  )
}
