import { ScrollText } from 'lucide-react'
import { lazy } from 'react'
import type { Page } from '../shell/page.ts'

export const page: Page = {
  label: 'Audit log',
  icon: ScrollText,
  order: 80,
  fills: true,
  component: lazy(() => import('./audit.tsx')),
}
