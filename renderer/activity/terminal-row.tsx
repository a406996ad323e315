import { Keyboard, SquareTerminal, Undo2 } from 'lucide-react'
import { lazy, type ReactNode, Suspense, useRef, useState } from 'react'
import type { TerminalView } from '../../preload/contract/activity.ts'
import { Button } from '../components/button.tsx'
import { Callout, Loading } from '../components/states.tsx'
import { act } from '../store/commands.ts'
import { TaskRow } from './task-row.tsx'

const TerminalScreen = lazy(() => import('./terminal-screen.tsx'))

export function TerminalRow({
  terminal,
  openUnasked,
}: {
  terminal: TerminalView
  openUnasked: boolean
}): ReactNode {
  const { id, takenOver, endedAt } = terminal
  const [open = openUnasked, setOpen] = useState<boolean>()
  const handOver = useRef<HTMLButtonElement>(null)
  return (
    <TaskRow
      task={terminal}
      icon={SquareTerminal}
      open={open || takenOver}
      onOpen={takenOver ? null : setOpen}
      onStop={() => act('terminal.stop', { id })}
      actions={
        (endedAt === null || takenOver) && (
          <Button
            ref={handOver}
            size="small"
            variant={takenOver ? 'primary' : 'secondary'}
            icon={takenOver ? Undo2 : Keyboard}
            onClick={() => {
              setOpen(true)
              void act('terminal.takeOver', { id, on: !takenOver })
            }}
          >
            {takenOver ? 'Hand back' : 'Take over'}
          </Button>
        )
      }
    >
      {takenOver && (
        <Callout tone="info" icon={Keyboard} title="You have the keyboard">
          The client can neither type nor read here, and your keys are not logged. The program, which the
          client chose, receives them, and the client can read what is left on the screen once you hand back.
          Shift+Escape leaves the terminal.
        </Callout>
      )}
      <Suspense fallback={<Loading />}>
        <TerminalScreen
          id={id}
          source="terminal"
          typing={takenOver && endedAt === null}
          onLeave={() => handOver.current?.focus()}
        />
      </Suspense>
    </TaskRow>
  )
}
