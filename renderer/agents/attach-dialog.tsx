import { type ReactNode, useState } from 'react'
import { FormDialog } from '../components/dialog.tsx'
import { TextField } from '../components/fields.tsx'
import { send, useTask } from '../store/commands.ts'
import { showRun } from './route.ts'

export function AttachDialog({ onClose }: { onClose(): void }): ReactNode {
  const [port, setPort] = useState('4096')
  const [password, setPassword] = useState('')
  const attaching = useTask()
  const attach = async (): Promise<void> => {
    showRun(await send('run.attach', { port: Number(port), password }))
    onClose()
  }
  return (
    <FormDialog
      title="Attach an opencode server"
      onClose={onClose}
      action="Attach"
      error={attaching.error}
      isReady={!attaching.busy}
      onSubmit={() => attaching.run(attach)}
    >
      <p className="muted">
        Follow and direct the latest conversation of a server that you started with{' '}
        <span className="mono">opencode serve</span>. Drawbridge does not confine it, and no client can reach
        it through Drawbridge.
      </p>
      <TextField
        label="Port"
        type="number"
        required
        min={1}
        max={65535}
        autoFocus
        value={port}
        onChange={setPort}
      />
      <TextField
        label="Password"
        type="password"
        hint="Its OPENCODE_SERVER_PASSWORD, which is kept in the keychain. Leave it empty if there is none."
        value={password}
        onChange={setPassword}
      />
    </FormDialog>
  )
}
