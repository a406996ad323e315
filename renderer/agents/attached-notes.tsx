// What the user can do about an attached server that is unprotected, or not connected.
import { type ReactNode, useState } from 'react'
import type { RunView } from '../../preload/contract/agents.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { TextField } from '../components/fields.tsx'
import { Inert } from '../components/inert.tsx'
import { Callout, Loading } from '../components/states.tsx'
import { act, send, useTask } from '../store/commands.ts'
import styles from './agents.module.css'
import { showRun } from './route.ts'
import { isUnprotected } from './run-state.tsx'

export function AttachedNotes({ run }: { run: RunView }): ReactNode {
  const { id } = run
  const [password, setPassword] = useState('')
  const [isAsking, setIsAsking] = useState(false)
  const restart = useTask()
  const protect = async (): Promise<boolean> =>
    !restart.busy && restart.run(async () => showRun(await send('run.protect', { id })))
  return (
    <>
      {isUnprotected(run) && (
        <Callout
          tone="warning"
          title="Unprotected"
          actions={<Button onClick={() => setIsAsking(true)}>Restart protected</Button>}
        >
          This server has no password. Any local process can run commands through it, confined ones too.
        </Callout>
      )}
      {run.state === 'unreachable' && (
        <form
          className={styles.line}
          onSubmit={async (event) => {
            event.preventDefault()
            if (await act('run.reattach', { id, password })) setPassword('')
          }}
        >
          <TextField
            label="New password, if it changed"
            type="password"
            value={password}
            onChange={setPassword}
          />
          <Button type="submit">Reconnect</Button>
        </form>
      )}
      {isAsking && (
        <Confirmation
          title="Restart protected?"
          action="Restart"
          onClose={() => setIsAsking(false)}
          onConfirm={protect}
        >
          <p>
            This conversation moves into a run with its own password, confined to its folder. Then the server
            is ended, with any other work that it is doing.
          </p>
          {restart.busy && <Loading label="Moving the conversation…" />}
          {restart.error && (
            <Callout tone="failure">
              <Inert text={restart.error} />
            </Callout>
          )}
        </Confirmation>
      )}
    </>
  )
}
