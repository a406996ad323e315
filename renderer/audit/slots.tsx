import type { ReactNode } from 'react'
import { Button } from '../components/button.tsx'
import { Card, Section } from '../components/layout.tsx'
import type { Slots } from '../shell/page.ts'
import { navigate } from '../store/route.ts'
import { Chart } from './chart.tsx'
import { PERIODS, periodParams, spanParams } from './selection.ts'
import { useHead } from './use-head.ts'

function RecentActivity(): ReactNode {
  // The 24 hours move on with new events.
  useHead(1000)
  return (
    <Section
      title="Recent activity"
      actions={
        <Button size="small" onClick={() => navigate('audit', { view: 'summary', ...periodParams('today') })}>
          What happened today
        </Button>
      }
    >
      <Card padded>
        <Chart filter={{ since: PERIODS.day.since() }} onPick={(bar) => navigate('audit', spanParams(bar))} />
      </Card>
    </Section>
  )
}

export const slots: Slots = { sections: [{ place: 'overview.bottom', component: RecentActivity }] }
