import { type ReactNode, useState } from 'react'
import type { InputOf } from '../../preload/contract/contract.ts'
import type { CredentialView } from '../../preload/contract/credentials.ts'
import { FormDialog } from '../components/dialog.tsx'
import { Select, TextArea, TextField } from '../components/fields.tsx'
import { Callout } from '../components/states.tsx'
import { Segmented } from '../components/toggles.tsx'
import { send, useTask } from '../store/commands.ts'

type Form = InputOf<'credential.save'>
type TextKey = Exclude<keyof Form, 'isNew' | 'source' | 'allow'>

const SOURCES = [
  { value: 'keychain', label: 'In the keychain' },
  { value: 'command', label: 'From a command' },
] as const

const RULES = [
  { value: 'ask', label: 'Nothing: always ask' },
  { value: 'read', label: 'Read and fetch' },
  { value: 'push', label: 'Read, fetch and push' },
  { value: 'write', label: 'Read, fetch, push and write through the API' },
] as const

function formOf(credential?: CredentialView): Form {
  return {
    name: credential?.name ?? '',
    isNew: !credential,
    hosts: credential?.hosts.join(', ') ?? '',
    source: credential?.command ? 'command' : 'keychain',
    value: '',
    command: credential?.command ?? '',
    env: credential?.env ?? '',
    username: credential?.username ?? '',
    header: credential?.header ?? '',
    allow: credential?.allow ?? 'ask',
    writes: credential?.writes?.join('\n') ?? '',
  }
}

/** Adds a credential, or edits the one that it is given. */
export function CredentialDialog({
  credential,
  onClose,
}: {
  credential?: CredentialView
  onClose(): void
}): ReactNode {
  const [form, setForm] = useState(() => formOf(credential))
  const { run, busy, error } = useTask()
  const change = (changes: Partial<Form>): void => setForm({ ...form, ...changes })
  const bind = (key: TextKey): { value: string; onChange(value: string): void } => ({
    value: form[key],
    onChange: (value) => change({ [key]: value }),
  })
  const keepsValue = credential?.command === null
  const hasSource = form.source === 'command' ? form.command !== '' : form.value !== '' || keepsValue

  return (
    <FormDialog
      title={credential ? `Edit ${credential.name}` : 'Add a credential'}
      action="Save"
      isReady={!busy && form.name !== '' && form.hosts !== '' && hasSource}
      error={error}
      onClose={onClose}
      onSubmit={async () => (await run(() => send('credential.save', form))) && onClose()}
    >
      {!credential && <TextField label="Name" placeholder="forge" autoFocus {...bind('name')} />}
      <TextField
        label="Hosts"
        mono
        placeholder="example.com, api.example.com"
        hint="Only these get the value. Drawbridge reads what clients send there."
        {...bind('hosts')}
      />
      <div>
        <Segmented
          label="Source"
          value={form.source}
          options={SOURCES}
          onChange={(source) => change({ source })}
        />
      </div>
      {form.source === 'keychain' ? (
        <TextField
          label="Value"
          type="password"
          autoComplete="off"
          mono
          hint={keepsValue && 'Leave it empty to keep the one that is stored.'}
          {...bind('value')}
        />
      ) : (
        <TextField
          label="Command"
          mono
          placeholder="gh auth token"
          hint="It prints the value. It runs as you, unconfined, outside any workspace."
          {...bind('command')}
        />
      )}
      <TextField
        label="Variable"
        mono
        placeholder="FORGE_TOKEN"
        hint="Holds the placeholder in a sandbox. Git and npm need none."
        {...bind('env')}
      />
      <Select
        label="Without asking, clients may"
        value={form.allow}
        options={RULES}
        onChange={(allow) => change({ allow })}
      />
      {form.allow === 'write' && (
        <>
          <Callout tone="warning">
            Writing through an API can do all that the token can, such as merge or add a key. DELETE always
            asks.
          </Callout>
          <TextArea
            label="Only these writes"
            mono
            rows={2}
            placeholder="POST /repos/acme/*/pulls"
            hint="One method and path on each line. Leave it empty for all."
            {...bind('writes')}
          />
        </>
      )}
      <details open={Boolean(credential?.username || credential?.header)}>
        <summary>If the host needs more</summary>
        <div className="stack">
          <TextField
            label="User name"
            mono
            hint="Git, npm and pip then sign in with it."
            {...bind('username')}
          />
          <TextField label="Header" mono placeholder="Authorization" {...bind('header')} />
        </div>
      </details>
    </FormDialog>
  )
}
