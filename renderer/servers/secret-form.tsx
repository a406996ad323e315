import type { ReactNode } from 'react'
import {
  isExposed,
  type SecretUse,
  type SecretView,
  type ServerView,
} from '../../preload/contract/servers.ts'
import { Button } from '../components/button.tsx'
import { TextField } from '../components/fields.tsx'
import { Checkbox } from '../components/toggles.tsx'
import { send, useTask } from '../store/commands.ts'
import { useDraft } from '../store/drafts.ts'

const HINTS: Record<SecretUse, string> = {
  file: 'Kept in the keychain. The server reads it from a private file.',
  request: 'Kept in the keychain, and sent to this address with each request.',
  environment:
    'Kept in the keychain. This server takes it from its environment, where your other unconfined programs can read it.',
  argument:
    'Kept in the keychain. This server takes it as an argument, which every program on this computer can read in the process list.',
  value: 'This goes into its arguments, which show in the process list. Do not enter a secret.',
}

function SecretForm({
  id,
  secret: { name, use, isStored, isSet },
}: {
  id: string
  secret: SecretView
}): ReactNode {
  const [value, setValue] = useDraft(`secret ${id} ${name}`)
  const [consent, setConsent] = useDraft(`consent ${id} ${name}`)
  const mayEnterEnvironment = consent === use
  const { run, busy, error } = useTask()
  const isAllowed = !busy && (!isExposed(use) || mayEnterEnvironment)

  async function save(typed?: string): Promise<void> {
    if (!(await run(() => send('server.setSecret', { id, name, value: typed, mayEnterEnvironment })))) return
    setValue('')
    setConsent('')
  }

  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault()
        void save(value.trim())
      }}
    >
      <TextField
        label={name}
        type={use === 'value' ? 'text' : 'password'}
        autoComplete="off"
        mono
        value={value}
        onChange={setValue}
        hint={HINTS[use]}
        error={error}
      />
      <div className="cluster">
        {isExposed(use) && (
          <Checkbox
            label={use === 'argument' ? 'Pass it as an argument' : 'Pass it in the environment'}
            checked={mayEnterEnvironment}
            onChange={(checked) => setConsent(checked ? use : '')}
          />
        )}
        <Button type="submit" size="small" variant="primary" disabled={!isAllowed || value.trim() === ''}>
          {use === 'value' ? 'Save value' : 'Save secret'}
        </Button>
        {isStored && !isSet && (
          <Button size="small" disabled={!isAllowed} onClick={() => void save()}>
            Use the earlier value
          </Button>
        )}
      </div>
    </form>
  )
}

/** The fields for what a server waits for, and a way to those for what it may want. */
export function SecretForms({ server: { id, state, secrets } }: { server: ServerView }): ReactNode {
  return secrets.map((secret) => {
    const { name, isSet, isOptional } = secret
    const form = <SecretForm key={name} id={id} secret={secret} />
    // A mistyped token is the likeliest cause of a failure, so its field is in view.
    if (isSet) return (state.kind === 'failed' || state.kind === 'restarting') && form
    if (!isOptional) return state.kind === 'needs-secret' && form
    if (state.kind === 'asking' || state.kind === 'denied') return null
    return (
      <details key={name}>
        <summary className="small muted">
          Your <span className="mono">{name}</span> is not passed on, so the server gets the default. Enter it
          as a secret
        </summary>
        {form}
      </details>
    )
  })
}
