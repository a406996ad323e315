import { Check, Ellipsis, X } from 'lucide-react'
import { memo, type ReactNode, useEffect, useRef, useState } from 'react'
import type { Entry, RunView } from '../../preload/contract/agents.ts'
import { Inert } from '../components/inert.tsx'
import { useScrolledToEnd } from '../components/scrolled-to-end.ts'
import { Callout } from '../components/states.tsx'
import { send } from '../store/commands.ts'
import styles from './agents.module.css'

const MOST_SHOWN = 500
const LONGEST = 21_000
const AT_END_PX = 40
const TOOL_STATUSES = {
  pending: [Ellipsis, 'Running'],
  done: [Check, 'Done'],
  failed: [X, 'Failed'],
} as const

/** Asks for what has changed whenever the run's revision moves on. */
function useEntries({ id, revision }: RunView): readonly Entry[] {
  const [entries, setEntries] = useState<readonly Entry[]>([])
  const known = useRef(0)
  useEffect(() => {
    if (revision > 0 && revision <= known.current) return
    send('run.transcript', { id, after: known.current }).then(
      (news) => {
        known.current = news.revision
        setEntries((before) => {
          const byKey = new Map([...before, ...news.entries].map((entry) => [entry.key, entry]))
          return [...byKey.values()].sort((a, b) => a.order - b.order).slice(-MOST_SHOWN)
        })
      },
      // The run has been removed, and this view goes with it.
      () => {},
    )
  }, [id, revision])
  return entries
}

export function TranscriptView({ run }: { run: RunView }): ReactNode {
  const entries = useEntries(run)
  const scrolling = useScrolledToEnd(entries, AT_END_PX)
  return (
    <div
      {...scrolling}
      role="log"
      aria-label="Transcript"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must reach that
      tabIndex={0}
      className={styles.transcript}
    >
      {entries.length === 0 && <p className="small muted">Nothing has been said yet.</p>}
      {entries.map((entry) => (
        <EntryView key={entry.key} entry={entry} />
      ))}
    </div>
  )
}

/** One short line, which need not be repeated below the heading. */
const FITS_IN_HEADING = /^.{0,30}$/

const EntryView = memo(function EntryView({ entry }: { entry: Entry }): ReactNode {
  const { kind, text, title, command, status, ending, from } = entry
  const body = <Inert text={text.trim()} multiline mono={kind === 'tool'} limit={LONGEST} />
  if (kind === 'warning') return <Callout tone="warning">{body}</Callout>
  if (kind === 'note') return <p className={`${styles.note} small muted`}>{body}</p>
  if (kind === 'text') return text && <p>{body}</p>
  if (kind === 'message') {
    return (
      <div className={styles.message} data-from={from?.kind}>
        <div className="small muted">
          <strong>
            <Inert text={nameOf(from)} limit={120} />
          </strong>
          {status === 'pending' && ' · waiting'}
          {status === 'failed' && ' · not delivered'}
        </div>
        {body}
      </div>
    )
  }
  const [Icon, words] = status ? TOOL_STATUSES[status] : []
  return (
    <details className={styles.step} data-status={status}>
      <summary className="small muted">
        {Icon && <Icon role="img" aria-label={words} />}
        {ending && <span className={styles.ending}>{ending}</span>}
        <Inert
          text={kind === 'thought' ? 'Thinking' : (command ?? title ?? 'Tool')}
          mono={kind === 'tool'}
          truncate
        />
      </summary>
      {kind === 'tool' && !FITS_IN_HEADING.test(command ?? title ?? '') && (
        <div className="small muted">
          <Inert text={command ?? title ?? ''} multiline mono limit={LONGEST} />
        </div>
      )}
      <div className="small">{text ? body : 'No output.'}</div>
    </details>
  )
})

function nameOf(from: Entry['from']): string {
  if (!from) return 'Not through Drawbridge'
  if (!('name' in from)) return from.kind === 'user' ? 'You' : 'Drawbridge'
  return `${{ client: 'Client', lead: 'Lead', worker: 'Worker' }[from.kind]} ${from.name}`
}
