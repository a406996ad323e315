import { type ReactNode, useState } from 'react'
import { FormDialog } from '../components/dialog.tsx'
import { TextArea, TextField } from '../components/fields.tsx'
import { Callout } from '../components/states.tsx'
import { Checkbox, Segmented } from '../components/toggles.tsx'
import { send, useTask } from '../store/commands.ts'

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
    hint: `One NAME=value on each line. Keep secrets out of settings.json: write \${secretFile:NAME} for the path of a private file, or \${secret:NAME} for the value, and enter it next.`,
  },
  http: {
    target: 'Address',
    example: 'https://example.com/mcp',
    variables: 'Headers',
    variable: `Authorization: Bearer \${secret:token}`,
    hint: `One Name: value on each line. Keep secrets out of settings.json: write \${secret:NAME}, and enter it next.`,
  },
}

export function AddServer({ onClose }: { onClose(): void }): ReactNode {
  const [name, setName] = useState('')
  const [transport, setTransport] = useState<'stdio' | 'http'>('stdio')
  const [target, setTarget] = useState('')
  const [variables, setVariables] = useState('')
  const [confined, setConfined] = useState(true)
  const { run, busy, error } = useTask()
  const words = WORDS[transport]

  async function add(): Promise<void> {
    if (await run(() => send('server.add', { name, transport, target, variables, confined }))) onClose()
  }

  return (
    <FormDialog
      title="Add a server"
      onClose={onClose}
      action="Add and start"
      error={error}
      isReady={!busy && name !== '' && target !== ''}
      onSubmit={add}
    >
      <div>
        <Segmented label="Kind" value={transport} options={TRANSPORTS} onChange={setTransport} />
      </div>
      <TextField
        label="Name"
        value={name}
        onChange={setName}
        autoFocus
        hint={`Its tools are named ${name || 'name'}__tool.`}
      />
      <TextField label={words.target} mono placeholder={words.example} value={target} onChange={setTarget} />
      <TextArea
        label={words.variables}
        mono
        rows={2}
        placeholder={words.variable}
        hint={words.hint}
        value={variables}
        onChange={setVariables}
      />
      {transport === 'stdio' && (
        <Checkbox label="Confine it to the allowed folders" checked={confined} onChange={setConfined} />
      )}
      {transport === 'stdio' && !confined && (
        <Callout tone="warning">
          It can do whatever you can, and so can any client that may call its tools.
        </Callout>
      )}
    </FormDialog>
  )
}
