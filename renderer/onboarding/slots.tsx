import type { ReactNode } from 'react'
import { Button } from '../components/button.tsx'
import { Section } from '../components/layout.tsx'
import type { Slots } from '../shell/page.ts'
import { act } from '../store/commands.ts'
import { navigate } from '../store/route.ts'
import { AppList, useApps } from './app-list.tsx'
import { Guide } from './guide.tsx'
import { ClientOwnTools } from './own-tools.tsx'
import { TestRequestPanel } from './test-request.tsx'

async function showGuide(): Promise<void> {
  if (await act('guide.show', { on: true })) navigate('overview')
}

function LocalApps(): ReactNode {
  return (
    <Section
      title="On this computer"
      description="Drawbridge adds itself to a client’s config. You see the change first, and can undo it."
      actions={
        <Button size="small" variant="ghost" onClick={showGuide}>
          Show the guide
        </Button>
      }
    >
      <AppList apps={useApps()} />
      <TestRequestPanel />
    </Section>
  )
}

export const slots: Slots = {
  sections: [
    { place: 'overview.top', component: Guide },
    { place: 'clients', component: LocalApps, order: -2 },
  ],
  clientDetails: ClientOwnTools,
}
