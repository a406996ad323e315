// One run of `drawbridge run`: its screen, its ports, and how to get back to it.
import { ExternalLink, ShieldCheck, X } from 'lucide-react'
import { lazy, type ReactNode, Suspense, useEffect, useEffectEvent, useState } from 'react'
import type { TerminalRunView } from '../../preload/contract/run.ts'
import { Badge } from '../components/badge.tsx'
import { Button, IconButton } from '../components/button.tsx'
import { CopyField } from '../components/copy.tsx'
import { Loading } from '../components/states.tsx'
import { act, useQuery } from '../store/commands.ts'
import { TaskRow } from './task-row.tsx'

const TerminalScreen = lazy(() => import('./terminal-screen.tsx'))

/** The kernel does not tell when a port is opened, so the page asks while it is shown. */
const PORTS_EVERY_MS = 2000

export function RunRow({ run, openUnasked }: { run: TerminalRunView; openUnasked: boolean }): ReactNode {
  const { id, endedAt, place, hasScreen } = run
  const [open = openUnasked, setOpen] = useState<boolean>()
  const isRunning = endedAt === null
  return (
    <TaskRow
      task={run}
      icon={ShieldCheck}
      open={open}
      onOpen={setOpen}
      onStop={() => act('terminalRun.stop', { id })}
      actions={isRunning && place === 'detached' && <Badge>Detached</Badge>}
      always={isRunning && <Ports run={run} />}
    >
      {hasScreen ? (
        <Suspense fallback={<Loading />}>
          <TerminalScreen id={id} source="terminalRun" />
        </Suspense>
      ) : (
        <p className="small muted">Its output goes to a pipe or a file, so it has no screen.</p>
      )}
      {isRunning && place === 'detached' && <CopyField label="command" text={`drawbridge attach ${id}`} />}
    </TaskRow>
  )
}

function Ports({ run: { id, openedPorts } }: { run: TerminalRunView }): ReactNode {
  const { value: listening = [], reload } = useQuery('terminalRun.ports', { id })
  const look = useEffectEvent(() => document.hidden || reload())
  useEffect(() => {
    const timer = setInterval(look, PORTS_EVERY_MS)
    return () => clearInterval(timer)
  }, [])

  const closed = listening.filter((port) => !openedPorts.some((opened) => opened.port === port))
  if (closed.length + openedPorts.length === 0) return null
  return (
    <div className="cluster">
      {openedPorts.map(({ port, machinePort }) => (
        <span key={port} className="cluster">
          <Button size="small" icon={ExternalLink} onClick={() => act('terminalRun.openPort', { id, port })}>
            Port {port} is at localhost:{machinePort}
          </Button>
          <IconButton
            icon={X}
            label={`Close port ${port}`}
            onClick={() => act('terminalRun.closePort', { id, port })}
          />
        </span>
      ))}
      {closed.map((port) => (
        <Button
          key={port}
          size="small"
          icon={ExternalLink}
          onClick={() => act('terminalRun.openPort', { id, port })}
        >
          Open port {port}
        </Button>
      ))}
      {closed.length > 0 && <span className="small muted">Its ports are private until you open them.</span>}
    </div>
  )
}
