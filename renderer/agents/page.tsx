import { Bot } from 'lucide-react'
import { lazy } from 'react'
import type { Page } from '../shell/page.ts'

/** Route parameters: `run` selects a run, and `agent` opens the form for a new one with that agent. */
export const page: Page = {
  label: 'Agents',
  icon: Bot,
  order: 70,
  component: lazy(() => import('./agents.tsx')),
  count: ({ runs = [] }) => runs.filter((run) => run.ended === null).length,
}
