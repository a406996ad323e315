import { type ReactNode, useState } from 'react'
import type { SecretUse, SecretView } from '../../preload/contract/servers.ts'
import { Button } from '../components/button.tsx'
import { TextField } from '../components/fields.tsx'
import { Checkbox } from '../components/toggles.tsx'
import { send, useTask } from '../store/commands.ts'

const HINTS: Record<SecretUse, string> = {
  file: 'Kept in the keychain. The server reads it from a private file.',
  request: 'Kept in the keychain, and sent to this address with each request.',
  environment:
    'Kept in the keychain. This server takes it from its environment, where your other unconfined programs can read it.',
}

export function SecretForm({
  id,
  secret: { name, use, isStored },
}: {
  id: string
  secret: SecretView
}): ReactNode {
  const [value, setValue] = useState('')
  const [mayEnterEnvironment, setMayEnterEnvironment] = useState(false)
  const { run, busy, error } = useTask()
  const isAllowed = !busy && (use !== 'environment' || mayEnterEnvironment)

  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault()
        void run(() => send('server.setSecret', { id, name, value: value.trim(), mayEnterEnvironment }))
      }}
    >
      <TextField
        label={name}
        type="password"
        autoComplete="off"
        mono
        value={value}
        onChange={setValue}
        hint={HINTS[use]}
        error={error}
      />
      <div className="cluster">
        {use === 'environment' && (
          <Checkbox
            label="Pass it in the environment"
            checked={mayEnterEnvironment}
            onChange={setMayEnterEnvironment}
          />
        )}
        <Button type="submit" size="small" variant="primary" disabled={!isAllowed || value.trim() === ''}>
          Save secret
        </Button>
        {isStored && (
          <Button
            size="small"
            disabled={!isAllowed}
            onClick={() => void run(() => send('server.setSecret', { id, name, mayEnterEnvironment }))}
          >
            Use the earlier value
          </Button>
        )}
      </div>
    </form>
  )
}
