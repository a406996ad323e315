// The commands and edits of a project, the newest first.
import { CircleHelp, FilePen, type LucideIcon, SquareTerminal, Undo2, User } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Basis, Scope, Step } from '../../preload/contract/timeline.ts'
import { Button } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { More } from '../components/more.tsx'
import { RelativeTime } from '../components/time.tsx'
import { authorOf, GROUNDS } from './words.tsx'

const FIRST = 5
const MORE = 50
const ICONS: Partial<Record<Basis, LucideIcon>> = {
  edit: FilePen,
  command: SquareTerminal,
  idle: User,
  undo: Undo2,
}

interface Props {
  steps: Step[]
  onNarrow(to: Pick<Scope, 'step' | 'after'>): void
}

export function Steps({ steps, onNarrow }: Props): ReactNode {
  const [limit, setLimit] = useState(FIRST)
  if (steps.length === 0) return null
  return (
    <Section title="Steps" description="Choose a step, or all that came after it, to see and undo only that.">
      <Card>
        <List label="Steps">
          {steps.slice(0, limit).map(({ id, at, title, basis, paths, pathCount, ...step }, index) => (
            <Row
              key={id}
              icon={ICONS[basis] ?? CircleHelp}
              tone={step.author === 'client' ? 'info' : 'neutral'}
              title={<Inert text={title} mono={step.author !== 'user' && basis !== 'gap'} limit={200} />}
              detail={
                <>
                  <Inert text={`${authorOf(step, [basis])}. ${GROUNDS[basis]}`} />
                  <br />
                  <Inert text={paths.join(', ')} mono />
                  {pathCount > paths.length && ` and ${(pathCount - paths.length).toLocaleString('en')} more`}
                </>
              }
              meta={<RelativeTime at={at} />}
              actions={
                <>
                  <Button size="small" variant="ghost" onClick={() => onNarrow({ step: id })}>
                    This step
                  </Button>
                  <Button
                    size="small"
                    variant="ghost"
                    disabled={index === 0}
                    onClick={() => onNarrow({ after: id })}
                  >
                    All after it
                  </Button>
                </>
              }
            />
          ))}
        </List>
        <More count={Math.min(MORE, steps.length - limit)} onClick={() => setLimit(limit + MORE)} />
      </Card>
    </Section>
  )
}
