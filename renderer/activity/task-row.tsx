// What the rows of jobs and of terminals share.
import { ChevronDown, ChevronUp, CircleStop, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import type { TaskView } from '../../preload/contract/activity.ts'
import { Badge, Status, type Tone } from '../components/badge.tsx'
import { Button, IconButton } from '../components/button.tsx'
import { formatDuration } from '../components/format.ts'
import { Inert, Path } from '../components/inert.tsx'
import { Row } from '../components/layout.tsx'
import { RelativeTime } from '../components/time.tsx'
import { useTask } from '../store/commands.ts'

export interface TaskRowProps {
  task: TaskView
  icon: LucideIcon
  open: boolean
  /** Null while it must stay open. */
  onOpen: ((open: boolean) => void) | null
  onStop(): Promise<unknown>
  actions?: ReactNode
  /** Shown also while the output is hidden. */
  always?: ReactNode
  children: ReactNode
}

export function TaskRow({
  task,
  icon,
  open,
  onOpen,
  onStop,
  actions,
  always,
  children,
}: TaskRowProps): ReactNode {
  const stopping = useTask()
  const [tone, status] = statusOf(task)
  return (
    <Row
      icon={icon}
      tone={task.endedAt === null ? 'info' : 'neutral'}
      title={
        <>
          <Inert text={task.command} mono multiline={open} limit={open ? 2100 : 160} />
          {!task.confined && <Badge tone="warning">Unconfined</Badge>}
        </>
      }
      detail={
        <>
          <Inert text={task.client.name} limit={80} /> in <Path path={task.cwd} />, started{' '}
          <RelativeTime at={task.startedAt} />
          {task.endedAt !== null && `, ran for ${formatDuration(task.endedAt - task.startedAt)}`}
          {task.unverified && `. ${task.unverified}`}
        </>
      }
      meta={<Status tone={tone}>{status}</Status>}
      actions={
        <>
          {actions}
          {task.endedAt === null && (
            <Button
              size="small"
              icon={CircleStop}
              disabled={stopping.busy}
              onClick={() => void stopping.run(onStop)}
            >
              Stop
            </Button>
          )}
          <IconButton
            icon={open ? ChevronUp : ChevronDown}
            label={open ? 'Hide output' : 'Show output'}
            aria-expanded={open}
            disabled={!onOpen}
            onClick={() => onOpen?.(!open)}
          />
        </>
      }
    >
      {always}
      {open && children}
    </Row>
  )
}

function statusOf({ exit, endedAt, stoppedBy, unverified }: TaskView): [Tone, string] {
  if (unverified) return ['warning', 'Stop not verified']
  if (endedAt === null) return ['success', exit ? 'Running in the background' : 'Running']
  if (stoppedBy) return ['neutral', `Stopped by ${stoppedBy === 'the user' ? 'you' : stoppedBy}`]
  if (!exit || exit.code === 0) return ['neutral', 'Finished']
  return ['failure', exit.signal ? `Killed by ${exit.signal}` : `Exit code ${exit.code}`]
}
