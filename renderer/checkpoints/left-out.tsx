import { type ReactNode, useState } from 'react'
import type { Omission, Review } from '../../preload/contract/timeline.ts'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { More } from '../components/more.tsx'
import { StatusBadge } from './words.tsx'

const FIRST = 10
const MORE = 100
const REASONS: Record<Omission, string> = {
  ignored: 'Ignored by git’s rules, and a cache or too large to keep',
  git: 'Git’s history. This checkpoint has no copy of it',
  private: 'Credentials, a hidden path or Drawbridge’s own files',
  project: 'An allowed folder, which has a timeline of its own',
  large: 'Too large',
  full: 'There was no room for it',
  special: 'A socket, a pipe or a device',
  name: 'Its name is not UTF-8',
  unreadable: 'Could not be read',
}

export function LeftOutList({ review: { leftOut, leftOutCount } }: { review: Review }): ReactNode {
  const [limit, setLimit] = useState(FIRST)
  if (leftOutCount === 0) return null
  return (
    <Section
      title="Left out"
      description={`${plural(leftOutCount, 'path')} without a copy changed too. An undo leaves such a path alone, and changes inside it are not seen.`}
    >
      <Card>
        <List label="Left out">
          {leftOut.slice(0, limit).map(({ path, why, status }, index) => (
            <Row
              key={index}
              title={<Inert text={path} mono />}
              detail={REASONS[why]}
              meta={<StatusBadge status={status} />}
            />
          ))}
        </List>
        <More count={Math.min(MORE, leftOut.length - limit)} onClick={() => setLimit(limit + MORE)} />
      </Card>
    </Section>
  )
}
