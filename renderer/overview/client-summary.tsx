import { Plug } from 'lucide-react'
import type { ReactNode } from 'react'
import { AccessBadge, iconOf, Origin, Presence } from '../clients/identity.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row } from '../components/layout.tsx'
import { More } from '../components/more.tsx'
import { Empty } from '../components/states.tsx'
import { navigate } from '../store/route.ts'
import { useApp } from '../store/state.ts'

const SHOWN = 4

export function ClientSummary(): ReactNode {
  const clients = useApp((state) => state.clients).toSorted(
    (a, b) => Number(b.connected) - Number(a.connected),
  )
  if (clients.length === 0) {
    return (
      <Card>
        <Empty icon={Plug} title="No client yet">
          When a client connects for the first time, you are asked to pair it.
        </Empty>
      </Card>
    )
  }
  return (
    <Card>
      <List label="Paired clients">
        {clients.slice(0, SHOWN).map((client) => (
          <Row
            key={client.id}
            icon={iconOf(client)}
            tone={client.connected ? 'info' : 'neutral'}
            title={
              <>
                <Inert text={client.name} limit={60} />
                <AccessBadge client={client} />
              </>
            }
            detail={<Origin client={client} />}
            meta={<Presence client={client} />}
          />
        ))}
      </List>
      <More count={clients.length - SHOWN} onClick={() => navigate('clients')} />
    </Card>
  )
}
