import { KeyRound } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button } from '../components/button.tsx'
import { PageHeader } from '../components/layout.tsx'
import type { Page } from '../shell/page.ts'
import { Slot } from '../shell/slot.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { GiveFolder } from './give-folder.tsx'
import { GrantList } from './grant-list.tsx'

function Grants(): ReactNode {
  const grants = useApp((state) => state.grants)
  return (
    <>
      <PageHeader
        title="Grants"
        description="What one client may do without asking, for a limited time."
        actions={
          grants.length > 1 && (
            <Button onClick={() => Promise.all(grants.map(({ id }) => act('grant.revoke', { id })))}>
              End all
            </Button>
          )
        }
      />
      <GrantList />
      <GiveFolder />
      <Slot place="grants" />
    </>
  )
}

export const page: Page = {
  label: 'Grants',
  icon: KeyRound,
  order: 30,
  component: Grants,
  count: (state) => state.grants.length,
}
