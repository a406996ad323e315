import { Activity } from 'lucide-react'
import { lazy } from 'react'
import type { Page } from '../shell/page.ts'

export const page: Page = {
  label: 'Activity',
  icon: Activity,
  order: 50,
  component: lazy(() => import('./activity.tsx')),
  count: ({ jobs = [], terminals = [] }) =>
    [...jobs, ...terminals].filter((task) => task.endedAt === null).length,
}
