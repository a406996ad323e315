// Adds or edits one of the user's own servers, and tests it before it is saved.
import { type ReactNode, useEffect, useState } from 'react'
import type { ServerForm, ServerView, TestResult } from '../../preload/contract/servers.ts'
import { Button } from '../components/button.tsx'
import { Dialog, FormDialog, reveal } from '../components/dialog.tsx'
import { TextArea, TextField } from '../components/fields.tsx'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Callout, ErrorState } from '../components/states.tsx'
import { Segmented } from '../components/toggles.tsx'
import { act, send, useQuery, useTask } from '../store/commands.ts'
import { ReachFields, SecretFields } from './server-fields.tsx'

const TRANSPORTS = [
  { value: 'stdio', label: 'Program' },
  { value: 'http', label: 'HTTP' },
] as const

const WORDS = {
  stdio: {
    target: 'Command',
    example: 'npx -y @modelcontextprotocol/server-filesystem ~/code',
    variables: 'Environment',
    variable: `TOKEN_FILE=\${secretFile:token}`,
    hint: `One NAME=value on each line. Keep secrets out of settings.json: write \${secretFile:NAME} for the path of a private file, or \${secret:NAME} for the value. A field for it then appears.`,
  },
  http: {
    target: 'Address',
    example: 'https://example.com/mcp',
    variables: 'Headers',
    variable: `Authorization: Bearer \${secret:token}`,
    hint: `One Name: value on each line. Keep secrets out of settings.json: write \${secret:NAME}. A field for it then appears.`,
  },
}

const BLANK: ServerForm = {
  name: '',
  transport: 'stdio',
  target: '',
  variables: '',
  confined: true,
  network: 'open',
  hosts: '',
  secrets: {},
  mayExposeSecrets: false,
}

export function AddServer({ onClose }: { onClose(): void }): ReactNode {
  return <ServerDialog initial={BLANK} onClose={onClose} />
}

export function EditServer({ server, onClose }: { server: ServerView; onClose(): void }): ReactNode {
  const { value, error, reload } = useQuery('server.form', { id: server.id })
  if (value) return <ServerDialog initial={value} server={server} onClose={onClose} />
  return (
    error && (
      <Dialog title="Edit a server" onClose={onClose}>
        <ErrorState message={error} onRetry={reload} />
      </Dialog>
    )
  )
}

function ServerDialog({
  initial,
  server,
  onClose,
}: {
  initial: ServerForm
  server?: ServerView
  onClose(): void
}): ReactNode {
  const [form, setForm] = useState(initial)
  const [tested, setTested] = useState<{ form: ServerForm; result: TestResult } | null>(null)
  const saving = useTask()
  const testing = useTask()
  const change = (fields: Partial<ServerForm>): void => setForm((now) => ({ ...now, ...fields }))
  const words = WORDS[form.transport]
  const isFilled = form.name !== '' && form.target !== ''
  useEffect(() => () => void act('server.endTest'), [])

  function filled(): ServerForm {
    const secrets = Object.entries(form.secrets).map(([name, value]) => [name, value.trim()])
    return { ...form, secrets: Object.fromEntries(secrets.filter(([, value]) => value)) }
  }

  async function save(): Promise<void> {
    testing.clear()
    if (await saving.run(() => send('server.save', filled()))) onClose()
  }

  async function test(): Promise<void> {
    saving.clear()
    setTested(null)
    await testing.run(async () => setTested({ form, result: await send('server.test', filled()) }))
  }

  return (
    <FormDialog
      title={
        server ? (
          <>
            Edit <Inert text={server.name} limit={100} />
          </>
        ) : (
          'Add a server'
        )
      }
      onClose={onClose}
      action={server ? 'Save and restart' : 'Add and start'}
      otherAction={
        <Button disabled={!isFilled || testing.busy} onClick={test}>
          {testing.busy ? 'Testing…' : 'Test'}
        </Button>
      }
      error={saving.error ?? testing.error}
      isReady={isFilled && !saving.busy}
      onSubmit={save}
    >
      <div>
        <Segmented
          label="Kind"
          value={form.transport}
          options={TRANSPORTS}
          onChange={(transport) => change({ transport })}
        />
      </div>
      {!server && (
        <TextField
          label="Name"
          value={form.name}
          onChange={(name) => change({ name })}
          autoFocus
          hint={`Its tools are named ${form.name || 'name'}__tool.`}
        />
      )}
      <TextField
        label={words.target}
        mono
        autoFocus={server !== undefined}
        placeholder={words.example}
        value={form.target}
        onChange={(target) => change({ target })}
      />
      <TextArea
        label={words.variables}
        mono
        rows={2}
        placeholder={words.variable}
        hint={words.hint}
        value={form.variables}
        onChange={(variables) => change({ variables })}
      />
      <SecretFields form={form} stored={server?.secrets ?? []} onChange={change} />
      {form.transport === 'stdio' && <ReachFields form={form} onChange={change} />}
      {server && (
        <p className="small muted">Any change but a new secret ends the rules and grants for its tools.</p>
      )}
      {tested?.form === form && <Outcome result={tested.result} />}
    </FormDialog>
  )
}

function Outcome({ result: { outcome, cause, tools, log } }: { result: TestResult }): ReactNode {
  return (
    <div role="status" ref={reveal}>
      {outcome === 'works' && (
        <Callout tone="success" title={`It works, and offers ${plural(tools.length, 'tool')}`}>
          <Inert text={tools.join(', ')} mono limit={400} />
        </Callout>
      )}
      {outcome === 'needs-sign-in' && (
        <Callout title="It answers, and wants a sign-in">
          A test does not sign in. Save the server to do that.
        </Callout>
      )}
      {outcome === 'failed' && (
        <Callout tone="failure" title="It did not start">
          <p>
            <Inert text={cause ?? ''} multiline />
          </p>
          {log && <Inert text={log.slice(-1000).trim()} mono multiline limit={1000} />}
        </Callout>
      )}
    </div>
  )
}
