// One card for the user's return: what happened, and what waits now.
import { History, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Button, IconButton } from '../components/button.tsx'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { act } from '../store/commands.ts'
import { navigate } from '../store/route.ts'
import { useApp } from '../store/state.ts'
import styles from './away.module.css'

const FIRST_EVENTS = 4
const PAGE_BUTTONS = {
  activity: 'See the output',
  agents: 'See the runs',
  audit: 'See the log',
  checkpoints: 'See what changed',
}

function WhatWaits(): ReactNode {
  const requests = useApp((state) => state.requests.length)
  const held = useApp((state) => state.held.count)
  const jobs = useApp((state) => state.jobs.filter(({ endedAt }) => endedAt === null).length)
  const waiting = [requests > 0 && plural(requests, 'request'), held > 0 && plural(held, 'held change')]
  return (
    <p>
      {requests + held > 0
        ? `Waiting for you: ${waiting.filter(Boolean).join(' and ')}.`
        : 'Nothing waits for you.'}
      {jobs > 0 && ` Still running: ${plural(jobs, 'job')}.`}
    </p>
  )
}

export function AwayCard(): ReactNode {
  const { events, leftOut } = useApp((state) => state.away)
  const [showsAll, setShowsAll] = useState(false)
  if (events.length === 0) return null
  const badFirst = events.toSorted((a, b) => Number(b.isBad) - Number(a.isBad))
  const shown = showsAll ? badFirst : badFirst.slice(0, FIRST_EVENTS)
  const pages = [...new Set(badFirst.map(({ page }) => page)), 'checkpoints' as const]
  return (
    <Callout
      tone={events.some(({ isBad }) => isBad) ? 'warning' : 'info'}
      icon={History}
      title="While you were away"
      actions={<IconButton icon={X} label="Dismiss" onClick={() => act('away.dismiss')} />}
    >
      <WhatWaits />
      <ul className={styles.events} aria-label="What happened">
        {shown.map(({ at, title, detail }, index) => (
          <li key={index}>
            <strong>{title}</strong> <RelativeTime at={at} />. <Inert text={detail} />
          </li>
        ))}
        {showsAll && leftOut > 0 && <li>The audit log has {plural(leftOut, 'earlier event')}.</li>}
      </ul>
      <div className="cluster">
        {shown.length < events.length && (
          <Button size="small" onClick={() => setShowsAll(true)}>
            Show {events.length - shown.length} more
          </Button>
        )}
        {pages.map((page) => (
          <Button key={page} size="small" onClick={() => navigate(page)}>
            {PAGE_BUTTONS[page]}
          </Button>
        ))}
      </div>
    </Callout>
  )
}
