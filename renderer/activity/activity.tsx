import { Activity as ActivityIcon } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { TaskView } from '../../preload/contract/activity.ts'
import { Button } from '../components/button.tsx'
import { Card, CardPart, List, PageHeader, Section } from '../components/layout.tsx'
import { Empty } from '../components/states.tsx'
import { useApp } from '../store/state.ts'
import { JobRow } from './job-row.tsx'
import { TerminalRow } from './terminal-row.tsx'

/** This many running ones of a kind show their output unasked. */
const OPEN_AT_FIRST = 3
const FINISHED_AT_FIRST = 10

export default function Activity(): ReactNode {
  const jobs = useApp((state) => state.jobs)
  const terminals = useApp((state) => state.terminals)
  return (
    <>
      <PageHeader
        title="Activity"
        description="What clients are running on this computer, and what ran lately."
      />
      {jobs.length + terminals.length === 0 && (
        <Card>
          <Empty icon={ActivityIcon} title="Nothing is running">
            Jobs and terminals appear here with their live output. Commands that end in a moment are only in
            the audit log.
          </Empty>
        </Card>
      )}
      <Tasks
        title="Terminals"
        tasks={terminals}
        row={(terminal, open) => <TerminalRow key={terminal.id} terminal={terminal} openAtFirst={open} />}
      />
      <Tasks
        title="Jobs"
        tasks={jobs}
        row={(job, open) => <JobRow key={job.id} job={job} openAtFirst={open} />}
      />
    </>
  )
}

function Tasks<Task extends TaskView>({
  title,
  tasks,
  row,
}: {
  title: string
  tasks: readonly Task[]
  row(task: Task, openAtFirst: boolean): ReactNode
}): ReactNode {
  const [showsAll, setShowsAll] = useState(false)
  const [openedAt] = useState(Date.now)
  if (tasks.length === 0) return null

  // Rows keep their place while the page is open, so that Stop never moves away from under the pointer.
  const isCurrent = (task: Task): boolean => task.endedAt === null || task.endedAt > openedAt
  const current = tasks.filter(isCurrent)
  const earlier = tasks.filter((task) => !isCurrent(task)).reverse()
  const running = tasks.filter((task) => task.endedAt === null)
  const hidden = showsAll ? 0 : Math.max(0, earlier.length - FINISHED_AT_FIRST)
  return (
    <Section title={title} description={`${running.length} running, ${tasks.length - running.length} ended`}>
      <Card>
        <List label={title}>
          {[...current, ...earlier.slice(0, earlier.length - hidden)].map((task) =>
            row(task, running.slice(0, OPEN_AT_FIRST).includes(task)),
          )}
        </List>
        {hidden > 0 && (
          <CardPart>
            <Button variant="ghost" size="small" onClick={() => setShowsAll(true)}>
              Show {hidden} older
            </Button>
          </CardPart>
        )}
      </Card>
    </Section>
  )
}
