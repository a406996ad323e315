import { LockKeyhole } from 'lucide-react'
import { lazy } from 'react'
import type { Page } from '../shell/page.ts'

export const page: Page = {
  label: 'Credentials',
  icon: LockKeyhole,
  order: 35,
  component: lazy(() => import('./credentials.tsx')),
}
