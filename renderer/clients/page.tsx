import { Plug, Plus } from 'lucide-react'
import { type ReactNode, useRef } from 'react'
import { Button } from '../components/button.tsx'
import { Card, PageHeader } from '../components/layout.tsx'
import { Callout, Empty } from '../components/states.tsx'
import { SwitchOffer } from '../network/switch-offer.tsx'
import type { Page } from '../shell/page.ts'
import { Slot } from '../shell/slot.tsx'
import { useApp } from '../store/state.ts'
import { ClientCard } from './client-card.tsx'

function Clients(): ReactNode {
  const clients = useApp((state) => state.clients)
  const adding = useRef<HTMLHRElement>(null)
  return (
    <>
      <PageHeader
        title="Clients"
        description="The programs that you have paired, and how far each one reaches."
        actions={
          clients.length > 0 && (
            <Button icon={Plus} onClick={() => adding.current?.scrollIntoView()}>
              New client
            </Button>
          )
        }
      />
      <div className="stack">
        <Callout title="A client’s own shell is not covered">
          Drawbridge decides only what passes through it. If a client has a shell or file tools of its own,
          they run with all your rights, are not logged here, and are not stopped by the kill switch. To cover
          them, start the client with <code>drawbridge run</code>.
        </Callout>
        <SwitchOffer />
        {clients.map((client) => (
          <ClientCard key={client.id} client={client} />
        ))}
        {clients.length === 0 && (
          <Card>
            <Empty icon={Plug} title="No client yet">
              When a client connects for the first time, you see the program behind it and are asked to pair
              it.
            </Empty>
          </Card>
        )}
      </div>
      <hr ref={adding} />
      <Slot place="clients" />
    </>
  )
}

export const page: Page = {
  label: 'Clients',
  icon: Plug,
  order: 40,
  component: Clients,
  count: (state) => state.clients.filter((client) => client.connected).length,
}
