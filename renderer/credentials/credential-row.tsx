import { ChevronDown, ChevronUp, LockKeyhole, Pencil, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { CredentialTest, CredentialView } from '../../preload/contract/credentials.ts'
import { Badge } from '../components/badge.tsx'
import { Button, IconButton } from '../components/button.tsx'
import { Confirmation, FormDialog } from '../components/dialog.tsx'
import { TextField } from '../components/fields.tsx'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Facts, Row } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { act, send, useTask } from '../store/commands.ts'
import { CredentialDialog } from './credential-dialog.tsx'

const RULES = { read: 'Reads unasked', push: 'Reads and pushes unasked', write: 'Writes unasked' }
const VERDICTS = {
  accepted: { tone: 'success', title: 'It works' },
  unknown: { tone: 'neutral', title: 'It has a value, which could not be checked' },
  failed: { tone: 'failure', title: 'It does not work' },
} as const

export function CredentialRow({ credential }: { credential: CredentialView }): ReactNode {
  const { name, hosts, allow, command, lacksValue, uses } = credential
  const [open, setOpen] = useState(false)
  const [dialog, setDialog] = useState<'edit' | 'value' | 'remove' | null>(null)
  const [tested, setTested] = useState<CredentialTest | null>(null)
  const test = useTask()
  const result = test.error ? { verdict: 'failed' as const, lines: [test.error] } : tested
  const close = (): void => {
    setDialog(null)
    setTested(null)
    test.clear()
  }
  const runTest = (): Promise<boolean> => {
    setTested(null)
    return test.run(async () => setTested(await send('credential.test', { name })))
  }

  return (
    <Row
      icon={LockKeyhole}
      tone={lacksValue ? 'warning' : 'neutral'}
      title={
        <>
          <Inert text={name} />
          {lacksValue && <Badge tone="warning">Needs a value</Badge>}
          <Badge tone={allow === 'write' ? 'warning' : 'neutral'}>{allow ? RULES[allow] : 'Asks'}</Badge>
        </>
      }
      detail={<Inert text={hosts.join(', ')} mono truncate={!open} limit={1000} />}
      meta={
        uses[0] ? (
          <>
            Used <RelativeTime at={uses[0].lastAt} />
          </>
        ) : (
          'Not used yet'
        )
      }
      actions={
        <>
          {!lacksValue && (
            <Button size="small" disabled={test.busy} onClick={runTest}>
              {test.busy ? 'Testing…' : 'Test'}
            </Button>
          )}
          {command === null && (
            <Button size="small" onClick={() => setDialog('value')}>
              {lacksValue ? 'Enter value' : 'Replace'}
            </Button>
          )}
          <IconButton icon={Pencil} label="Edit" onClick={() => setDialog('edit')} />
          <IconButton icon={Trash2} label="Remove" onClick={() => setDialog('remove')} />
          <IconButton
            icon={open ? ChevronUp : ChevronDown}
            label={open ? 'Hide details' : 'Show details'}
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          />
        </>
      }
    >
      {result && (
        <div role="status">
          <Callout {...VERDICTS[result.verdict]}>
            <Inert text={result.lines.join('\n')} multiline />
          </Callout>
        </div>
      )}
      {open && <Details credential={credential} />}
      {dialog === 'edit' && <CredentialDialog credential={credential} onClose={close} />}
      {dialog === 'value' && <ValueDialog name={name} onClose={close} />}
      {dialog === 'remove' && (
        <Confirmation
          title="Remove this credential?"
          action="Remove credential"
          onClose={close}
          onConfirm={() => act('credential.remove', { name })}
        >
          <p>
            <strong>{name}</strong> is taken out of settings.json
            {command === null && ', and its value is deleted from the keychain'}. Its grants end. The token
            itself stays valid until you revoke it at its host.
          </p>
        </Confirmation>
      )}
    </Row>
  )
}

function Details({ credential }: { credential: CredentialView }): ReactNode {
  const { command, env, placeholder, header = 'Authorization', username, allow, writes, uses } = credential
  const code = (text: string): ReactNode => <Inert text={text} mono multiline limit={2000} />
  const used = uses.map(({ client, what, count, lastAt }) => (
    <div key={`${client} ${what}`}>
      <Inert text={`${client}: ${what}`} limit={300} />{' '}
      <span className="muted">
        ({plural(count, 'request')}, last <RelativeTime at={lastAt} />)
      </span>
    </div>
  ))
  const rows: [string, ReactNode][] = [
    ['Value', command === null ? 'In the keychain' : code(command)],
    ['Placeholder', code(env ? `${env}=${placeholder}` : placeholder)],
    ['Header', code(header)],
    ['User name', username && code(username)],
    ['Only these writes', allow === 'write' && writes && code(writes.join('\n') || 'None')],
    ['Used by', used.length > 0 ? used : 'No client yet'],
  ]
  return <Facts rows={rows.filter(([, value]) => value)} />
}

function ValueDialog({ name, onClose }: { name: string; onClose(): void }): ReactNode {
  const [value, setValue] = useState('')
  const { run, busy, error } = useTask()
  return (
    <FormDialog
      title={`A new value for ${name}`}
      action="Save"
      isReady={!busy && value.trim() !== ''}
      error={error}
      onClose={onClose}
      onSubmit={async () => (await run(() => send('credential.setValue', { name, value }))) && onClose()}
    >
      <TextField
        label="Value"
        type="password"
        autoComplete="off"
        autoFocus
        mono
        value={value}
        onChange={setValue}
        hint="Kept in the keychain, and used from the next request on."
      />
    </FormDialog>
  )
}
