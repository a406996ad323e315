import './tasks.css'
import { Bookmark } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { type KeptTaskView, spellMinutes, titleOfTask } from '../../preload/contract/tasks.ts'
import { Button } from '../components/button.tsx'
import { Select } from '../components/fields.tsx'
import { shortenHome } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

function Start({ task }: { task: KeptTaskView }): ReactNode {
  const clients = useApp((state) => state.clients.filter(({ origin }) => origin.kind !== 'browser'))
  const isDisabled = useApp((state) => state.disabled !== null)
  const [chosenId, choose] = useState(task.clientId)
  const client = clients.find(({ id }) => id === chosenId) ?? clients[0]
  if (!client) return null
  return (
    <>
      <Select
        label="Client"
        hideLabel
        value={client.id}
        options={clients.map(({ id, name }) => ({ value: id, label: name }))}
        onChange={choose}
      />
      <Button
        size="small"
        disabled={isDisabled}
        onClick={() => act('task.startKept', { id: task.id, clientId: client.id })}
      >
        Start
      </Button>
    </>
  )
}

function KeptRow({ task }: { task: KeptTaskView }): ReactNode {
  const home = useApp((state) => state.app.home)
  return (
    <Row
      icon={Bookmark}
      title={<Inert text={titleOfTask(task)} limit={300} />}
      detail={
        <>
          <Inert text={shortenHome(task.folder, home)} limit={300} /> ·{' '}
          {task.minutes === null ? 'starts with drawbridge run' : spellMinutes(task.minutes)}
        </>
      }
      actions={
        <>
          {'purpose' in task.for && <Start task={task} />}
          <Button size="small" variant="ghost" onClick={() => act('task.forget', { id: task.id })}>
            Forget
          </Button>
        </>
      }
    >
      <ul className="task-kept-lines small muted">
        {task.lines.map((line) => (
          <li key={line}>
            <Inert text={line} limit={line.length} />
          </li>
        ))}
      </ul>
    </Row>
  )
}

export function KeptTasks(): ReactNode {
  const tasks = useApp((state) => state.keptTasks)
  if (tasks.length === 0) return null
  return (
    <Section title="Kept tasks" description="What you allowed before, ready to start again.">
      <Card>
        <List label="Kept tasks">
          {tasks.map((task) => (
            <KeptRow key={task.id} task={task} />
          ))}
        </List>
      </Card>
    </Section>
  )
}
