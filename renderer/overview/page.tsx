import { LayoutDashboard } from 'lucide-react'
import type { ReactNode } from 'react'
import { ConnectSection } from '../clients/connect.tsx'
import { Section } from '../components/layout.tsx'
import { GrantList } from '../grants/grant-list.tsx'
import type { Page } from '../shell/page.ts'
import { Slot } from '../shell/slot.tsx'
import { useApp } from '../store/state.ts'
import { ClientSummary } from './client-summary.tsx'
import { StateCard } from './state-card.tsx'

function Overview(): ReactNode {
  const hasClients = useApp((state) => state.clients.length > 0)
  return (
    <>
      <h1 className="visually-hidden">Overview</h1>
      <StateCard />
      <Slot place="overview.top" />
      <div className="columns">
        <Section title="Paired clients">
          <ClientSummary />
        </Section>
        <Section title="Live grants">
          <GrantList limit={4} />
        </Section>
      </div>
      <Slot place="overview.bottom" />
      {!hasClients && <ConnectSection />}
    </>
  )
}

export const page: Page = { label: 'Overview', icon: LayoutDashboard, order: 10, component: Overview }
