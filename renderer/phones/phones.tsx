// The paired phones, on the Clients page.
import { Smartphone } from 'lucide-react'
import { lazy, type ReactNode, Suspense, useState } from 'react'
import type { PhoneView } from '../../preload/contract/phones.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { Callout, Empty } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { Switch } from '../components/toggles.tsx'
import { act, send, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import type { Pairing } from './pairing-dialog.tsx'

const PairingDialog = lazy(() => import('./pairing-dialog.tsx'))

function AllowingDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  return (
    <Confirmation
      title="Let this phone allow requests?"
      action="Turn on"
      onConfirm={() => act('phone.setMayAllow', { id, on: true })}
      onClose={onClose}
    >
      <p>
        With its passkey, the phone can then allow one request at a time: a confined command, an ordinary
        write in an allowed folder, a public host, or a push that adds commits. Everything else waits for this
        window.
      </p>
      <Callout tone="warning">
        A passkey displays nothing of what it signs. Whoever serves the page or ends TLS for your address,
        such as Cloudflare, could show you one such request and get another signed.
      </Callout>
    </Confirmation>
  )
}

function PhoneRow({ phone }: { phone: PhoneView }): ReactNode {
  const { id, name, origin, pairedAt, mayAllow, hasPush, pushProblem } = phone
  const isServed = useApp((state) => state.remotePublicUrl === `${origin}/mcp`)
  const [isAsking, setAsking] = useState(false)
  const problem = isServed ? pushProblem : `Its address, ${origin}, is not served now.`
  return (
    <Row
      icon={Smartphone}
      tone={problem ? 'warning' : 'success'}
      title={<Inert text={name} limit={80} />}
      detail={
        <>
          Paired <RelativeTime at={pairedAt} />. Notifications are {hasPush ? 'on' : 'off'}.{' '}
          {problem && <Inert text={problem} />}
        </>
      }
      actions={
        <>
          <Switch
            label="May allow requests"
            checked={mayAllow}
            onChange={(on) => (on ? setAsking(true) : act('phone.setMayAllow', { id, on }))}
          />
          <Button size="small" onClick={() => act('phone.revoke', { id })}>
            Revoke
          </Button>
          {isAsking && <AllowingDialog id={id} onClose={() => setAsking(false)} />}
        </>
      }
    />
  )
}

export function Phones(): ReactNode {
  const phones = useApp((state) => state.phones)
  const hasAddress = useApp((state) => state.remotePublicUrl !== null)
  const [pairing, setPairing] = useState<Pairing | null>(null)
  const starting = useTask()
  const start = (): unknown => starting.run(async () => setPairing(await send('phone.beginPairing')))
  return (
    <Section
      title="Phones"
      description="Away from your desk, a phone can see requests, deny them, allow the mild ones and disable everything."
      actions={
        <Button disabled={!hasAddress || starting.busy} onClick={start}>
          Add a phone
        </Button>
      }
    >
      {starting.error && <Callout tone="failure">{starting.error}</Callout>}
      <Card>
        {phones.length === 0 ? (
          <Empty icon={Smartphone} title="No phones">
            {hasAddress
              ? 'Add one by scanning a QR code.'
              : 'A phone needs a public address from Remote access.'}
          </Empty>
        ) : (
          <List label="Phones">
            {phones.map((phone) => (
              <PhoneRow key={phone.id} phone={phone} />
            ))}
          </List>
        )}
      </Card>
      <Suspense>{pairing && <PairingDialog {...pairing} onClose={() => setPairing(null)} />}</Suspense>
    </Section>
  )
}
