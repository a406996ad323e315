// What clients did that no undo reaches.
import { type ReactNode, useState } from 'react'
import type { LastingAct } from '../../preload/contract/timeline.ts'
import { Badge } from '../components/badge.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { More } from '../components/more.tsx'
import { RelativeTime } from '../components/time.tsx'

const FIRST = 10
const MORE = 100
/** The gravest first, so that a hundred clicks cannot push a push out of sight. */
const KINDS: Record<LastingAct['kind'], string> = {
  push: 'Push',
  request: 'Request that writes',
  upload: 'Upload',
  unconfined: 'Unconfined',
  browser: 'Browser input',
  desktop: 'Desktop input',
  server: 'Server’s tool',
}

export function LastingActs({ acts }: { acts: readonly LastingAct[] }): ReactNode {
  const [limit, setLimit] = useState(FIRST)
  if (acts.length === 0) return null
  const ordered = Object.keys(KINDS).flatMap((kind) => acts.filter((act) => act.kind === kind))
  return (
    <Section
      title="Cannot be taken back"
      description="Clients were allowed to do these things, in any project. One that failed may have acted in part. The audit log has the details, and every connection."
    >
      <Card>
        <List label="Cannot be taken back">
          {ordered.slice(0, limit).map(({ id, at, kind, who, summary, lines, count, status }) => (
            <Row
              key={id}
              title={<Inert text={summary} />}
              detail={
                <>
                  <Inert text={who} />, {count > 1 && `${count} times, last `}
                  <RelativeTime at={at} />
                  {status && ` · ${status}`}
                  {lines.length > 0 && <Inert text={`\n${lines.join('\n')}`} mono multiline limit={4000} />}
                </>
              }
              meta={<Badge tone="warning">{KINDS[kind]}</Badge>}
            />
          ))}
        </List>
        <More count={Math.min(MORE, acts.length - limit)} onClick={() => setLimit(limit + MORE)} />
      </Card>
    </Section>
  )
}
