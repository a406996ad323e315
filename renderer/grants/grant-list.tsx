import './grants.css'
import {
  AppWindow,
  FileText,
  FolderPen,
  Globe,
  KeyRound,
  ListChecks,
  SquareTerminal,
  Terminal,
  Wrench,
} from 'lucide-react'
import type { ReactNode } from 'react'
import type { GrantView } from '../../preload/contract/control.ts'
import { titleOfTask } from '../../preload/contract/tasks.ts'
import { Button } from '../components/button.tsx'
import { formatDuration, shortenHome } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row } from '../components/layout.tsx'
import { More } from '../components/more.tsx'
import { Empty } from '../components/states.tsx'
import { Countdown } from '../components/time.tsx'
import { act } from '../store/commands.ts'
import { navigate } from '../store/route.ts'
import { useApp } from '../store/state.ts'

const ICONS: Partial<Record<GrantView['scope']['kind'], typeof KeyRound>> = {
  folder: FolderPen,
  paths: FileText,
  command: Terminal,
  terminal: SquareTerminal,
  'server-tool': Wrench,
  sites: Globe,
  app: AppWindow,
}

function GrantRow({ grant }: { grant: GrantView }): ReactNode {
  const home = useApp((state) => state.app.home)
  const { scope } = grant
  return (
    <Row
      icon={ICONS[scope.kind] ?? KeyRound}
      tone="info"
      title={<Inert text={shortenHome(grant.description, home)} limit={300} />}
      detail={
        grant.task ? (
          scope.kind === 'app' &&
          (grant.fromFirstUseMs ? (
            `For ${formatDuration(grant.fromFirstUseMs)} from its first use`
          ) : (
            <>
              Ends in <Countdown until={grant.expiresAt} />
            </>
          ))
        ) : (
          <>
            <Inert text={grant.clientName} limit={60} /> · ends in <Countdown until={grant.expiresAt} />
            {grant.singleUse && ', or after one use'}
            {grant.lenient && ', or when Strict goes on'}
          </>
        )
      }
      actions={
        <>
          {scope.kind === 'folder' && (
            <Button
              size="small"
              variant="ghost"
              onClick={() => navigate('checkpoints', { folder: scope.path })}
            >
              Review
            </Button>
          )}
          <Button size="small" onClick={() => act('grant.revoke', { id: grant.id })}>
            Revoke
          </Button>
        </>
      }
    />
  )
}

function TaskRow({
  task,
  grants,
}: {
  task: NonNullable<GrantView['task']>
  grants: readonly GrantView[]
}): ReactNode {
  return (
    <Row
      icon={ListChecks}
      tone="info"
      title={<Inert text={titleOfTask(task)} limit={300} />}
      detail={
        <>
          Task of <Inert text={grants[0]?.clientName ?? ''} limit={60} /> ·{' '}
          {task.endsWithRun ? (
            'ends with its run'
          ) : (
            <>
              ends in <Countdown until={Math.max(...grants.map(({ expiresAt }) => expiresAt))} />
            </>
          )}
        </>
      }
      actions={
        <Button size="small" onClick={() => act('task.end', { id: task.id })}>
          End task
        </Button>
      }
    >
      <div className="task-grants">
        {grants.map((grant) => (
          <GrantRow key={grant.id} grant={grant} />
        ))}
      </div>
    </Row>
  )
}

export function GrantList({ limit = Number.POSITIVE_INFINITY }: { limit?: number }): ReactNode {
  const grants = useApp((state) => state.grants)
  if (grants.length === 0) {
    return (
      <Card>
        <Empty icon={KeyRound} title="No live grants">
          What you allow for a while shows here until it runs out.
        </Empty>
      </Card>
    )
  }
  const groups = [...Map.groupBy(grants, ({ id, task }) => task?.id ?? id)]
  return (
    <Card>
      <List label="Live grants">
        {groups
          .slice(0, limit)
          .map(([id, group]) =>
            group[0]?.task ? (
              <TaskRow key={id} task={group[0].task} grants={group} />
            ) : (
              group[0] && <GrantRow key={id} grant={group[0]} />
            ),
          )}
      </List>
      <More count={groups.length - limit} onClick={() => navigate('grants')} />
    </Card>
  )
}
