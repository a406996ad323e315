import { Server } from 'lucide-react'
import { lazy } from 'react'
import type { Page } from '../shell/page.ts'

export const page: Page = {
  label: 'Servers',
  icon: Server,
  order: 60,
  component: lazy(() => import('./servers.tsx')),
  count: ({ servers = [] }) => servers.filter(({ state }) => state.kind === 'running').length,
}
