// The second step: a tunnel or proxy, what it needs, and how it is doing.
import { Globe } from 'lucide-react'
import type { ReactNode } from 'react'
import { Status } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { CopyField } from '../components/copy.tsx'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Row } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { Countdown } from '../components/time.tsx'
import { Segmented } from '../components/toggles.tsx'
import { act, send } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { SavedField } from './saved-field.tsx'

const WAYS = [
  { value: 'off', label: 'My own' },
  { value: 'quick', label: 'Quick tunnel' },
  { value: 'named', label: 'Named tunnel' },
] as const

function Health(): ReactNode {
  const tunnel = useApp((state) => state.remoteTunnel)
  const isDisabled = useApp((state) => state.disabled !== null)
  switch (tunnel.kind) {
    case 'off':
      return <Status tone="neutral">{isDisabled ? 'Closed by the kill switch' : 'Closed'}</Status>
    case 'connecting':
      return (
        <Status tone="warning">
          <Inert text={`Connecting… ${tunnel.detail ?? ''}`} />
        </Status>
      )
    case 'connected':
      return (
        <Status tone="success">Open, with {plural(tunnel.connections, 'connection')} to Cloudflare</Status>
      )
    case 'failed':
      return (
        <Callout tone="warning" actions={<Button onClick={() => act('remote.retry')}>Try again</Button>}>
          <Inert text={tunnel.cause} />
          {tunnel.retryAt !== null && (
            <p className="small muted">
              Next try in <Countdown until={tunnel.retryAt} />
            </p>
          )}
        </Callout>
      )
  }
}

function TunnelToken(): ReactNode {
  const hasToken = useApp((state) => state.remoteTunnel.hasToken)
  if (!hasToken)
    return (
      <SavedField
        label="Tunnel token"
        type="password"
        placeholder="The tunnel’s token, or the command that holds it"
        action="Save token"
        onSave={(token) => send('remote.setTunnelToken', { token })}
      />
    )
  return (
    <div className="cluster">
      <span className="grow muted">The tunnel’s token is saved.</span>
      <Button size="small" onClick={() => act('remote.setTunnelToken', { token: null })}>
        Remove token
      </Button>
    </div>
  )
}

export function PublicAddress(): ReactNode {
  const { tunnel, publicUrl, port } = useApp((state) => state.settings.http)
  const path = ['http', 'publicUrl']
  return (
    <Row
      icon={Globe}
      title="2. Get a public address"
      detail="Hosted clients need HTTPS. A quick tunnel needs only cloudflared, and no account."
      actions={
        <Segmented
          label="Kind of address"
          value={tunnel}
          options={WAYS}
          onChange={(value) => act('settings.set', { path: ['http', 'tunnel'], value })}
        />
      }
    >
      <div className="stack">
        {tunnel === 'quick' ? (
          <Callout title="Its address changes at every start">
            After a restart or the kill switch, add the new address to each client and sign in again. It
            carries no streams either, so clients get no progress and no notice of new tools. A named tunnel
            has neither limit.
          </Callout>
        ) : (
          <>
            <p>
              {tunnel === 'named'
                ? 'Create a tunnel in Cloudflare’s dashboard, and give it a public hostname with this service:'
                : 'Point your own tunnel or HTTPS proxy at this address, then enter its public one:'}
            </p>
            <CopyField label="local service" text={`http://127.0.0.1:${port}`} />
            <SavedField
              label="Public address"
              placeholder="https://bridge.example.com"
              saved={publicUrl ?? ''}
              action="Save address"
              onSave={(value) => send('settings.set', value ? { path, value } : { path })}
            />
          </>
        )}
        {tunnel === 'named' && <TunnelToken />}
        {tunnel !== 'off' && (
          <div role="status">
            <Health />
          </div>
        )}
      </div>
    </Row>
  )
}
