// What the user should see on whichever page is open: the kill switch's report, failed checks and notices.
import { X } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Check, Notice } from '../../preload/contract/control.ts'
import { AwayCard } from '../away/away-card.tsx'
import { Button, IconButton } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { StopReport } from './stop-report.tsx'

function CheckBanner({ check }: { check: Check }): ReactNode {
  return (
    <Callout tone={check.state === 'failed' ? 'failure' : 'warning'} title={check.title}>
      <Inert text={[check.detail, check.mend].filter(Boolean).join(' ')} multiline limit={1200} />
    </Callout>
  )
}

function NoticeBanner({ notice: { id, tone, title, lines, action } }: { notice: Notice }): ReactNode {
  return (
    <Callout
      tone={tone}
      title={<Inert text={title} />}
      actions={
        <>
          {action && (
            <Button size="small" onClick={() => act('notice.act', { id })}>
              {action}
            </Button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => act('notice.dismiss', { id })} />
        </>
      }
    >
      {[...new Set(lines)].map((line) => (
        <p key={line}>
          <Inert text={line} />
        </p>
      ))}
    </Callout>
  )
}

export function Banners(): ReactNode {
  const disabled = useApp((state) => state.disabled)
  const notices = useApp((state) => state.notices.toReversed())
  const checks = useApp(({ checks }) =>
    ['failed', 'warning'].flatMap((state) => checks.filter((check) => check.state === state)),
  )
  const wasAway = useApp((state) => state.away.events.length > 0)
  const any = disabled !== null || wasAway || checks.length + notices.length > 0
  return (
    <section className="banners" aria-label="Notices" aria-live="polite" tabIndex={any ? 0 : undefined}>
      {disabled && <StopReport disabled={disabled} />}
      {checks.map((check) => (
        <CheckBanner key={check.id} check={check} />
      ))}
      <AwayCard />
      {notices.map((notice) => (
        <NoticeBanner key={notice.id} notice={notice} />
      ))}
    </section>
  )
}
