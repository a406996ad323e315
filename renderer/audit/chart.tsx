// Rows over time, stacked by decision.
import { type ReactNode, useState } from 'react'
import { type AuditFilter, type Bar, DECISION_LABELS, type Timeline } from '../../preload/contract/audit.ts'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { useQuery } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import styles from './chart.module.css'
import { describeIndexing } from './labels.tsx'
import { useHead } from './use-head.ts'

const SERIES = Object.entries({ ...DECISION_LABELS, other: 'Other' }) as [
  Exclude<keyof Bar, 'since' | 'until'>,
  string,
][]

function totalOf(bar: Bar): number {
  return bar.allow + bar.ask + bar.deny + bar.other
}

function labelOf({ since }: Bar, step: Timeline['step']): string {
  const time = step === 'day' ? {} : ({ hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const)
  return new Date(since).toLocaleString(undefined, { month: 'short', day: 'numeric', ...time })
}

export function Chart({ filter, onPick }: { filter: AuditFilter; onPick(bar: Bar): void }): ReactNode {
  const { value, error } = useQuery('audit.timeline', { filter }, useHead(1000))
  const indexed = useApp((state) => state.audit.progress.index)
  const [pointedAt, setPointedAt] = useState<number | null>(null)
  const { bars, step } = value ?? { bars: [], step: 'day' }
  const pointed = bars.find((bar) => bar.since === pointedAt)
  const highest = Math.max(1, ...bars.map(totalOf))
  const sum = (count: (bar: Bar) => number): number =>
    (pointed ? [pointed] : bars).reduce((total, bar) => total + count(bar), 0)
  const [first, last] = [bars[0], bars.at(-1)]

  return (
    <figure className={styles.chart}>
      <figcaption className={styles.legend}>
        <span className="grow truncate">
          {error && <Inert text={error} />}
          {!error && !value && (indexed === null ? 'Counting…' : describeIndexing(indexed))}
          {!error && value && (
            <>
              <strong>{plural(sum(totalOf), 'row')}</strong>
              {pointed ? `, ${labelOf(pointed, step)}` : ` by ${step}`}
            </>
          )}
        </span>
        {SERIES.map(([name, label]) => (
          <span key={name} className={styles.key} data-series={name}>
            {label} {value && sum((bar) => bar[name]).toLocaleString('en')}
          </span>
        ))}
      </figcaption>
      {/* The legend and the time filter give the same to keyboards and screen readers. */}
      <div className={styles.bars} aria-hidden onPointerLeave={() => setPointedAt(null)}>
        {bars.map((bar) => (
          <div
            key={bar.since}
            className={styles.bar}
            aria-hidden
            data-count={totalOf(bar)}
            onPointerEnter={() => setPointedAt(bar.since)}
            onClick={() => totalOf(bar) > 0 && onPick(bar)}
          >
            {SERIES.map(
              ([name]) =>
                bar[name] > 0 && (
                  <div key={name} data-series={name} style={{ height: `${(100 * bar[name]) / highest}%` }} />
                ),
            )}
          </div>
        ))}
      </div>
      <div className={styles.axis}>
        <span>{first && labelOf(first, step)}</span>
        <span>{last && last !== first && labelOf(last, step)}</span>
      </div>
    </figure>
  )
}
