import { ListChecks } from 'lucide-react'
import type { ReactNode } from 'react'
import { PageHeader } from '../components/layout.tsx'
import type { Page } from '../shell/page.ts'
import { Slot } from '../shell/slot.tsx'
import { Environment } from './environment.tsx'
import { Folders } from './folders.tsx'
import { Refusals } from './refusals.tsx'
import { TextListSection } from './text-list.tsx'
import { TrialSection } from './trial.tsx'

function Allowlist(): ReactNode {
  return (
    <>
      <PageHeader
        title="Allowlist"
        description="Standing rules for every client. A change applies at once and is saved in settings.json."
      />
      <Folders />
      <TextListSection list="commands" />
      <TextListSection list="exactCommands" />
      <Refusals />
      <TrialSection />
      <TextListSection list="env">
        <Environment />
      </TextListSection>
      <div className="columns">
        <TextListSection list="unconfinedCommands" />
        <TextListSection list="serverTools" />
        <TextListSection list="sites" />
        <TextListSection list="apps" />
      </div>
      <TextListSection list="redirectUris" />
      <Slot place="allowlist" />
    </>
  )
}

export const page: Page = { label: 'Allowlist', icon: ListChecks, order: 20, component: Allowlist }
