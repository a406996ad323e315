import { KeyRound } from 'lucide-react'
import { type ReactNode, type SubmitEvent, useState } from 'react'
import { Button } from '../components/button.tsx'
import { CopyField } from '../components/copy.tsx'
import { Dialog } from '../components/dialog.tsx'
import { TextField } from '../components/fields.tsx'
import { Inert } from '../components/inert.tsx'
import { Row } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { send, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

export function TokenDialog({
  name,
  token,
  onClose,
}: {
  name: string
  token: string
  onClose(): void
}): ReactNode {
  const url = useApp(({ remotePublicUrl, remoteListener }) =>
    remoteListener.kind === 'listening' ? (remotePublicUrl ?? remoteListener.url) : null,
  )
  return (
    <Dialog
      title={
        <>
          Token for <Inert text={name} limit={80} />
        </>
      }
      onClose={onClose}
      actions={
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      }
    >
      <Callout tone="warning">
        Copy it now: it is shown only once. Whoever has it can act as this client.
      </Callout>
      <CopyField label="token" text={token} />
      <p>
        The client sends it as <code>Authorization: Bearer …</code>{' '}
        {url ? 'to this address:' : 'once HTTP is on.'}
      </p>
      {url && <CopyField label="server address" text={url} />}
    </Dialog>
  )
}

export function IssueToken(): ReactNode {
  const [name, setName] = useState('')
  const [issued, setIssued] = useState<{ name: string; token: string } | null>(null)
  const issuing = useTask()

  async function issue(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    await issuing.run(async () => {
      setIssued({ name, token: (await send('remote.issueToken', { name })).token })
      setName('')
    })
  }

  return (
    <Row
      icon={KeyRound}
      title="Bearer tokens"
      detail="For a client without OAuth. Each token is a confined client of its own."
    >
      <form className="form-line" onSubmit={issue}>
        <TextField
          label="Token name"
          hideLabel
          className="grow"
          placeholder="A name, such as Build server"
          maxLength={80}
          value={name}
          error={issuing.error}
          onChange={setName}
        />
        <Button type="submit" disabled={!name.trim() || issuing.busy}>
          Issue token
        </Button>
      </form>
      {issued && <TokenDialog {...issued} onClose={() => setIssued(null)} />}
    </Row>
  )
}
