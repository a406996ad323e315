import { type ReactNode, useState } from 'react'
import { PageHeader } from '../components/layout.tsx'
import { Segmented } from '../components/toggles.tsx'
import { useRoute } from '../store/route.ts'
import styles from './audit.module.css'
import { Chart } from './chart.tsx'
import { Detail } from './detail.tsx'
import { DigestView } from './digest.tsx'
import { ExportButton } from './export.tsx'
import { Filters } from './filters.tsx'
import { Integrity } from './integrity.tsx'
import { EventList } from './list.tsx'
import { filterOf, periodParams, select, spanParams } from './selection.ts'

const VIEWS = [
  { value: 'events', label: 'Events' },
  { value: 'summary', label: 'Summary' },
] as const

export default function Audit(): ReactNode {
  const params = useRoute((route) => route.params)
  const [openId, setOpenId] = useState<number | null>(null)
  const view = params.view === 'summary' ? 'summary' : 'events'
  const filter = filterOf(
    view === 'summary' ? { ...params, category: undefined, decision: undefined } : params,
  )

  return (
    <>
      <PageHeader
        title="Audit log"
        actions={
          <>
            <Integrity />
            <Segmented
              label="View"
              value={view}
              options={VIEWS}
              onChange={(next) =>
                select({ view: next, ...(next === 'summary' && !params.period && periodParams('today')) })
              }
            />
            <ExportButton filter={filter} />
          </>
        }
      />
      <Filters params={params} isSummary={view === 'summary'} />
      <div className={styles.timeline}>
        <Chart filter={filter} onPick={(bar) => select(spanParams(bar))} />
      </div>
      {view === 'summary' ? (
        <DigestView filter={filter} onOpen={setOpenId} />
      ) : (
        <EventList filter={filter} onOpen={setOpenId} />
      )}
      {openId !== null && <Detail id={openId} onClose={() => setOpenId(null)} />}
    </>
  )
}
