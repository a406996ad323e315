import { type ReactNode, useState } from 'react'
import type { ClientView } from '../../preload/contract/control.ts'
import { plainText } from '../../preload/visible-text.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { Inert, Path } from '../components/inert.tsx'
import { Card, CardPart, Facts, Row } from '../components/layout.tsx'
import { RelativeTime } from '../components/time.tsx'
import { LimitsRow } from '../limits/limits-row.tsx'
import { ClientSlot } from '../shell/slot.tsx'
import { act } from '../store/commands.ts'
import { navigate } from '../store/route.ts'
import { useApp } from '../store/state.ts'
import { AccessBadge, iconOf, Presence } from './identity.tsx'
import { Reach } from './reach.tsx'

function Provenance({ client: { origin, pairedAt, parentId } }: { client: ClientView }): ReactNode {
  const parent = useApp((state) => state.clients.find(({ id }) => id === parentId))
  const program = 'program' in origin ? origin.program : undefined
  const facts = {
    Program: program && <Path path={program.executable} />,
    Script: program?.script && <Path path={program.script} />,
    'Remote, through': origin.kind === 'remote' && <Inert text={origin.via} mono />,
    'Agent run in': origin.kind === 'run' && <Path path={origin.folder} />,
    'Capped by': parent && <Inert text={parent.name} limit={80} />,
    Since: pairedAt !== null && <RelativeTime at={pairedAt} />,
  }
  return <Facts rows={Object.entries(facts).filter(([, value]) => value)} />
}

export function ClientCard({ client }: { client: ClientView }): ReactNode {
  const [unpairing, setUnpairing] = useState(false)
  const name = <Inert text={client.name} limit={80} />
  return (
    <fieldset aria-label={plainText(client.name, 80)}>
      <Card>
        <Row
          icon={iconOf(client)}
          tone={client.connected ? 'info' : 'neutral'}
          title={
            <>
              <strong>{name}</strong>
              <AccessBadge client={client} />
            </>
          }
          detail={<Presence client={client} />}
          actions={
            <>
              <Button size="small" onClick={() => navigate('audit', { clientId: client.id })}>
                History
              </Button>
              <Button size="small" onClick={() => setUnpairing(true)}>
                Forget…
              </Button>
            </>
          }
        />
        <CardPart>
          <Provenance client={client} />
          <ClientSlot client={client} />
        </CardPart>
        {/* The browser's host only carries out what other clients were allowed, and runs no commands. */}
        {client.origin.kind !== 'browser' && <Reach client={client} />}
        {client.origin.kind !== 'browser' && <LimitsRow client={client} />}
      </Card>
      {unpairing && (
        <Confirmation
          title={<>Forget {name}?</>}
          action="Forget this client"
          onConfirm={() => act('client.unpair', { id: client.id })}
          onClose={() => setUnpairing(false)}
        >
          Its jobs and terminals are stopped, and its grants end. It can do nothing more until you pair it
          again. Its history stays in the audit log.
        </Confirmation>
      )}
    </fieldset>
  )
}
