import { type ReactNode, useState } from 'react'
import type { Omission, Review } from '../../preload/contract/checkpoints.ts'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { More } from '../components/more.tsx'
import { StatusBadge } from './change-list.tsx'

const FIRST = 10
const MORE = 100
const REASONS: Record<Omission, string> = {
  ignored: 'Ignored by git’s rules',
  git: 'Git’s history. This checkpoint has no copy of it',
  private: 'Credentials, a hidden path or Drawbridge’s own files',
  large: 'Too large',
  full: 'There was no room for it',
  special: 'A socket, a pipe or a device',
  name: 'Its name is not UTF-8',
  unreadable: 'Could not be read',
}
const KEPT_HISTORY = 'Git’s history. A copy is kept, and comes back only if it is deleted'

export function LeftOutList({
  review: { leftOut, leftOutCount, keepsHistory },
}: {
  review: Review
}): ReactNode {
  const [limit, setLimit] = useState(FIRST)
  if (leftOutCount === 0) return null
  return (
    <Section
      title="Left out"
      description={`${plural(leftOutCount, 'path')} that a restore leaves alone. Changes inside these folders are not seen.`}
    >
      <Card>
        <List label="Left out">
          {leftOut.slice(0, limit).map(({ path, why, status }) => (
            <Row
              key={path}
              title={<Inert text={path} mono />}
              detail={keepsHistory && path === '.git' ? KEPT_HISTORY : REASONS[why]}
              meta={status && <StatusBadge status={status} />}
            />
          ))}
        </List>
        <More count={Math.min(MORE, leftOut.length - limit)} onClick={() => setLimit(limit + MORE)} />
      </Card>
    </Section>
  )
}
