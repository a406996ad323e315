// What a subject's folder exports to appear in the window.
import type { LucideIcon } from 'lucide-react'
import type { ComponentType } from 'react'
import type { State } from '../../preload/contract/contract.ts'
import type { ClientView, Request } from '../../preload/contract/control.ts'

/** `export const page` of renderer/SUBJECT/page.tsx. */
export interface Page {
  label: string
  icon: LucideIcon
  order: number
  component: ComponentType
  /** Makes the page a column of the window's height and width, for one that scrolls its own list. */
  fills?: boolean
  /** A number beside the link, hidden when it is zero. */
  count?(state: State): number
}

export type Place = 'overview.top' | 'overview.bottom' | 'clients' | 'grants' | 'allowlist' | 'settings'

export interface RequestFormProps {
  request: Request
  /** Sets the answer's `form`. While `ready` is false, only Deny can be chosen. */
  onChange(form: unknown, ready?: boolean): void
}

/** `export const slots` of renderer/SUBJECT/slots.tsx. */
export interface Slots {
  sections?: readonly { place: Place; component: ComponentType; order?: number }[]
  /** Shown inside each client's card. */
  clientDetails?: ComponentType<{ client: ClientView }>
  /** Replaces the blocks of requests of that kind. */
  forms?: Partial<Record<Request['kind'], ComponentType<RequestFormProps>>>
}
