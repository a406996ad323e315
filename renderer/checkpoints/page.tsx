import { FileDiff } from 'lucide-react'
import { lazy } from 'react'
import type { Page } from '../shell/page.ts'

export const page: Page = {
  label: 'Changes',
  icon: FileDiff,
  order: 75,
  component: lazy(() => import('./changes.tsx')),
  count: ({ held, timeline }) =>
    timeline.projects.reduce(
      (sum, { unreviewed }) => sum + unreviewed,
      timeline.lastingCount + (held?.count ?? 0),
    ),
}
