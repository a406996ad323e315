// The words, icons and colours for what an event is and how it ended.
import { Ban, FilePen, FileText, Globe, type LucideIcon, Shield, SquareTerminal, Wrench } from 'lucide-react'
import type { ReactNode } from 'react'
import type { AuditRow, Category } from '../../preload/contract/audit.ts'
import { plainText } from '../../preload/visible-text.ts'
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

export const DECISION_LABELS = { allow: 'Allowed', ask: 'Asked', deny: 'Denied' }

const KINDS: Record<string, [string, Tone]> = {
  request: ['Asked', 'warning'],
  grant: ['Grant', 'info'],
  pairing: ['Pairing', 'info'],
  consent: ['Consent', 'info'],
  receipt: ['Receipt', 'info'],
  settings: ['Settings', 'info'],
  kill: ['Kill switch', 'failure'],
  enable: ['Kill switch', 'info'],
  user: ['You', 'info'],
  system: ['System', 'neutral'],
  break: ['Altered', 'failure'],
}

function statusOf({ kind, decision, outcome, exitCode }: AuditRow): [string, Tone] {
  if (kind === 'refusal')
    return outcome === 'approval_pending' ? ['Waiting', 'warning'] : ['Refused', 'neutral']
  if (kind === 'answer')
    return [decision ? DECISION_LABELS[decision] : 'Unanswered', decision === 'allow' ? 'info' : 'neutral']
  if (kind !== 'call' && kind !== 'result') {
    return outcome === 'error' ? ['Failed', 'failure'] : (KINDS[kind] ?? [plainText(String(kind)), 'neutral'])
  }
  if (outcome === null) return ['No result', 'neutral']
  if (exitCode) return [`Exit ${exitCode}`, 'failure']
  if (outcome === 'ok') return ['Done', 'success']
  return outcome === 'cancelled' || outcome === 'disabled' ? ['Stopped', 'neutral'] : ['Failed', 'failure']
}

export function StatusBadge({ row }: { row: AuditRow }): ReactNode {
  const [label, tone] = statusOf(row)
  return <Badge tone={tone}>{label}</Badge>
}

/** The time for today, and the day too for any other. */
export function formatWhen(at: number): string {
  const date = new Date(at)
  const time = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString(undefined, { ...time, second: '2-digit' })
    : date.toLocaleString(undefined, { ...time, month: 'short', day: 'numeric' })
}
