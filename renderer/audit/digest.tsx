// The summary: which files were changed, which commands run, which sites visited, and what was refused.
import { ChevronRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import {
  type AuditFilter,
  type Digest,
  type DigestSection,
  FIRST_DIGEST_ITEMS,
  MOST_DIGEST_ITEMS,
} from '../../preload/contract/audit.ts'
import { Badge } from '../components/badge.tsx'
import { Button, IconButton } from '../components/button.tsx'
import { plural } from '../components/format.ts'
import { Inert, Path } from '../components/inert.tsx'
import { ErrorState, Loading } from '../components/states.tsx'
import { useQuery } from '../store/commands.ts'
import styles from './audit.module.css'
import { CATEGORY_LABELS } from './labels.tsx'
import { select } from './selection.ts'
import { useHead } from './use-head.ts'

type Open = (id: number) => void

function Part({
  category,
  section,
  onOpen,
  onMore,
}: {
  category: keyof Digest
  section: DigestSection
  onOpen: Open
  /** Null once as many items are listed as can be. */
  onMore: (() => void) | null
}): ReactNode {
  const { label, icon: Icon } = CATEGORY_LABELS[category]
  const { rows, items, isPartial } = section
  return (
    <section className={`card ${styles.part}`} aria-label={label}>
      <header>
        <Icon aria-hidden />
        <h2>{label}</h2>
        <Badge>{plural(rows, 'row')}</Badge>
        <span className="grow" />
        {items.length > 0 && (
          <Button
            variant="ghost"
            size="small"
            onClick={() => select({ view: 'events', category, decision: undefined })}
          >
            Show events
          </Button>
        )}
      </header>
      {items.length === 0 ? (
        <p className="small muted">None.</p>
      ) : (
        <ul>
          {items.map(({ text, times, id }, index) => (
            <li key={index}>
              {category === 'change' ? (
                <Path path={text} truncate />
              ) : (
                <Inert text={text} mono={category !== 'refusal'} truncate limit={300} />
              )}
              {times > 1 && <span className="small muted numeric">{times}×</span>}
              <IconButton icon={ChevronRight} label={`Open event ${id}`} onClick={() => onOpen(id)} />
            </li>
          ))}
        </ul>
      )}
      {isPartial && onMore && (
        <Button variant="ghost" size="small" onClick={onMore}>
          Show more
        </Button>
      )}
      {isPartial && !onMore && (
        <p className="small muted">Only the latest are listed. Choose a shorter time, or show the events.</p>
      )}
    </section>
  )
}

export function DigestView({ filter, onOpen }: { filter: AuditFilter; onOpen: Open }): ReactNode {
  const [limit, setLimit] = useState(FIRST_DIGEST_ITEMS)
  const onMore = limit < MOST_DIGEST_ITEMS ? () => setLimit(MOST_DIGEST_ITEMS) : null
  const { value, error, reload } = useQuery('audit.digest', { filter, limit }, useHead(2000))
  if (error) return <ErrorState message={error} onRetry={reload} />
  if (!value) return <Loading />
  return (
    <div className={styles.digest}>
      {(['change', 'command', 'site', 'refusal'] as const).map((category) => (
        <Part key={category} category={category} section={value[category]} onOpen={onOpen} onMore={onMore} />
      ))}
    </div>
  )
}
