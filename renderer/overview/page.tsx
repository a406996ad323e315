import { LayoutDashboard } from 'lucide-react'
import type { ReactNode } from 'react'
import { PageHeader } from '../components/layout.tsx'
import type { Page } from '../shell/page.ts'
import { Slot } from '../shell/slot.tsx'

function Overview(): ReactNode {
  return (
    <>
      <PageHeader title="Overview" />
      <Slot place="overview.top" />
      <Slot place="overview.bottom" />
    </>
  )
}

export const page: Page = { label: 'Overview', icon: LayoutDashboard, order: 10, component: Overview }
