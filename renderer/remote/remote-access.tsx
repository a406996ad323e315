// The guided set-up on the Clients page.
import { Hourglass, Network } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button } from '../components/button.tsx'
import { CopyField } from '../components/copy.tsx'
import { plural } from '../components/format.ts'
import { Card, Row, Section } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { Switch } from '../components/toggles.tsx'
import { act, send } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { IssueToken } from './bearer-tokens.tsx'
import { PasteValues } from './paste-values.tsx'
import { PublicAddress } from './public-address.tsx'
import { SavedField } from './saved-field.tsx'

function HeldBack(): ReactNode {
  const count = useApp((state) => state.remoteHeldBack)
  if (count === 0) return null
  return (
    <Row
      icon={Hourglass}
      tone="warning"
      title={`${plural(count, 'more sign-in')} held back`}
      detail="Anyone who knows the address can ask, so only a few are shown. To see yours, enter the code from your browser."
    >
      <SavedField
        label="Sign-in code"
        placeholder="K7M-4QX"
        action="Show its request"
        onSave={(code) => send('remote.showSignIn', { code })}
      />
    </Row>
  )
}

function Port(): ReactNode {
  const port = useApp((state) => state.settings.http.port)
  return (
    <div className="cluster">
      <span className="muted" aria-hidden>
        Port
      </span>
      <SavedField
        label="Port"
        saved={String(port)}
        action="Use this port"
        onSave={(text) => send('settings.set', { path: ['http', 'port'], value: Number(text) || text })}
      />
    </div>
  )
}

export function RemoteAccess(): ReactNode {
  const isOn = useApp((state) => state.settings.http.enabled)
  const listener = useApp((state) => state.remoteListener)
  return (
    <Section
      title="Remote access"
      description="For ChatGPT, claude.ai and other clients that connect over HTTP. Each one needs your consent or a token."
    >
      <Card>
        <HeldBack />
        <Row
          icon={Network}
          tone={listener.kind === 'listening' ? 'success' : 'neutral'}
          title="1. Serve MCP over HTTP"
          detail="It listens on 127.0.0.1 only, which is enough for clients on this machine."
          actions={
            <Switch
              label="Serve MCP over HTTP"
              hideLabel
              checked={isOn}
              onChange={(value) => act('settings.set', { path: ['http', 'enabled'], value })}
            />
          }
        >
          {listener.kind === 'listening' && <CopyField label="local address" text={listener.url} />}
          {listener.kind === 'failed' && (
            <Callout tone="failure" actions={<Button onClick={() => act('remote.retry')}>Try again</Button>}>
              {listener.cause}
            </Callout>
          )}
          <Port />
        </Row>
        {isOn && (
          <>
            <PublicAddress />
            <PasteValues />
            <IssueToken />
          </>
        )}
      </Card>
    </Section>
  )
}
