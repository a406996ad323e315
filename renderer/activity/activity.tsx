import { Activity as ActivityIcon } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { TaskView } from '../../preload/contract/activity.ts'
import { Button } from '../components/button.tsx'
import { Card, CardPart, List, PageHeader, Section } from '../components/layout.tsx'
import { Empty } from '../components/states.tsx'
import { ClientUse } from '../limits/client-use.tsx'
import { LiveHosts } from '../network/live-hosts.tsx'
import { useApp } from '../store/state.ts'
import { AgentAccounts } from './agent-accounts.tsx'
import { JobRow } from './job-row.tsx'
import { RunRow } from './run-row.tsx'
import { TerminalRow } from './terminal-row.tsx'

/** This many running ones of a kind show their output, or else the one that ended last. */
const OPEN_UNASKED = 3
const ENDED_AT_FIRST = 10

export default function Activity(): ReactNode {
  const jobs = useApp((state) => state.jobs)
  const terminals = useApp((state) => state.terminals)
  const runs = useApp((state) => state.terminalRuns)
  const hasConnections = useApp((state) => state.liveHosts.length > 0)
  return (
    <>
      <PageHeader
        title="Activity"
        description="What clients are running on this computer, and what ran lately."
      />
      {jobs.length + terminals.length + runs.length === 0 && !hasConnections && (
        <Card>
          <Empty icon={ActivityIcon} title="Nothing is running">
            Runs, jobs and terminals appear here with their live output. Commands that end in a moment are
            only in the audit log.
          </Empty>
        </Card>
      )}
      <Tasks
        title="Runs"
        tasks={runs}
        row={(run, open) => <RunRow key={run.id} run={run} openUnasked={open} />}
      />
      <AgentAccounts />
      <Tasks
        title="Terminals"
        tasks={terminals}
        row={(terminal, open) => <TerminalRow key={terminal.id} terminal={terminal} openUnasked={open} />}
      />
      <Tasks
        title="Jobs"
        tasks={jobs}
        row={(job, open) => <JobRow key={job.id} job={job} openUnasked={open} />}
      />
      <LiveHosts />
      <ClientUse />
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
  row(task: Task, openUnasked: boolean): ReactNode
}): ReactNode {
  const [showsAll, setShowsAll] = useState(false)
  if (tasks.length === 0) return null

  const running = tasks.filter((task) => task.endedAt === null)
  const ended = tasks
    .filter((task) => task.endedAt !== null)
    .sort((a, b) => (b.endedAt ?? 0) - (a.endedAt ?? 0))
  const hidden = showsAll ? 0 : Math.max(0, ended.length - ENDED_AT_FIRST)
  const opened = running.length > 0 ? running.slice(0, OPEN_UNASKED) : ended.slice(0, 1)
  return (
    <Section title={title} description={`${running.length} running, ${ended.length} ended`}>
      <Card>
        <List label={title}>
          {[...running, ...ended.slice(0, ended.length - hidden)].map((task) =>
            row(task, opened.includes(task)),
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
