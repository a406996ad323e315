import { ListChecks } from 'lucide-react'
import type { ReactNode } from 'react'
import type { TextList } from '../../preload/contract/control.ts'
import { CardPart, PageHeader } from '../components/layout.tsx'
import { HostGroups } from '../network/host-groups.tsx'
import type { Page } from '../shell/page.ts'
import { Slot } from '../shell/slot.tsx'
import { Environment } from './environment.tsx'
import { Folders } from './folders.tsx'
import { LISTS } from './lists.ts'
import { Refusals } from './refusals.tsx'
import { TextListSection } from './text-list.tsx'
import { TrialSection } from './trial.tsx'

/** Every list that has no place of its own below. */
const IN_COLUMNS = (Object.keys(LISTS) as TextList[]).filter(
  (list) => !['commands', 'exactCommands', 'hosts', 'env', 'redirectUris'].includes(list),
)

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
      <TextListSection list="hosts">
        <CardPart>
          <HostGroups />
        </CardPart>
      </TextListSection>
      <Refusals />
      <TrialSection />
      <TextListSection list="env">
        <Environment />
      </TextListSection>
      <div className="columns">
        {IN_COLUMNS.map((list) => (
          <TextListSection key={list} list={list} />
        ))}
      </div>
      <TextListSection list="redirectUris" />
      <Slot place="allowlist" />
    </>
  )
}

export const page: Page = { label: 'Allowlist', icon: ListChecks, order: 20, component: Allowlist }
