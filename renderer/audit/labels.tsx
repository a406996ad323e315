// The words, icons and colours for what an event is and how it ended.
import { Ban, FilePen, FileText, Globe, type LucideIcon, Shield, SquareTerminal, Wrench } from 'lucide-react'
import type { ReactNode } from 'react'
import type { AuditRow, Category, Status } from '../../preload/contract/audit.ts'
import { Badge, type Tone } from '../components/badge.tsx'

export const CATEGORY_LABELS: Record<Category, { label: string; icon: LucideIcon }> = {
  change: { label: 'Files changed', icon: FilePen },
  read: { label: 'Files read', icon: FileText },
  command: { label: 'Commands run', icon: SquareTerminal },
  site: { label: 'Sites visited', icon: Globe },
  call: { label: 'Other calls', icon: Wrench },
  refusal: { label: 'Refusals', icon: Ban },
  control: { label: 'Requests and controls', icon: Shield },
}

const TONES: Partial<Record<Status, Tone>> = {
  Done: 'success',
  Failed: 'failure',
  Killed: 'failure',
  Altered: 'failure',
  Asked: 'warning',
  Started: 'info',
  Allowed: 'info',
  Accepted: 'info',
  Grant: 'info',
  Pairing: 'info',
  Consent: 'info',
  Receipt: 'info',
  Settings: 'info',
  You: 'info',
}

function toneOf({ status, kind }: AuditRow): Tone {
  if (status === 'Kill switch') return kind === 'kill' ? 'failure' : 'info'
  return status.startsWith('Exit') ? 'failure' : (TONES[status] ?? 'neutral')
}

export function StatusBadge({ row }: { row: AuditRow }): ReactNode {
  return <Badge tone={toneOf(row)}>{row.status}</Badge>
}

export function describeIndexing(share: number): string {
  return `Indexing the log, ${Math.round(share * 100)}%`
}

/** The time for today, and the day too for any other. */
export function formatWhen(at: number): string {
  const date = new Date(at)
  const time = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString(undefined, { ...time, second: '2-digit' })
    : date.toLocaleString(undefined, { ...time, month: 'short', day: 'numeric' })
}
