// What a page shows in place of content, or beside it: empty, loading, failed, and worth a remark.
import './states.css'
import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Tone } from './badge.tsx'
import { Button } from './button.tsx'
import { Inert } from './inert.tsx'

export function Empty({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon?: LucideIcon
  title: string
  action?: ReactNode
  children?: ReactNode
}): ReactNode {
  return (
    <div className="placeholder">
      {Icon && <Icon aria-hidden />}
      <strong>{title}</strong>
      {children && <p className="small muted">{children}</p>}
      {action}
    </div>
  )
}

export function Loading({ label = 'Loading…' }: { label?: string }): ReactNode {
  return (
    <div className="placeholder loading" role="status">
      <LoaderCircle aria-hidden />
      <span className="small muted">{label}</span>
    </div>
  )
}

export function ErrorState({
  title = 'This could not be shown',
  message,
  onRetry,
}: {
  title?: string
  message: string
  onRetry?: () => void
}): ReactNode {
  return (
    <div role="alert" data-tone="failure">
      <Empty
        icon={CircleAlert}
        title={title}
        action={onRetry && <Button onClick={onRetry}>Try again</Button>}
      >
        <Inert text={message} multiline />
      </Empty>
    </div>
  )
}

export const TONE_ICONS: Record<Tone, LucideIcon> = {
  neutral: Info,
  info: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  failure: CircleAlert,
}

export function Callout({
  tone = 'neutral',
  icon: Icon = TONE_ICONS[tone],
  title,
  actions,
  children,
}: {
  tone?: Tone
  icon?: LucideIcon
  title?: ReactNode
  actions?: ReactNode
  children?: ReactNode
}): ReactNode {
  return (
    <div className="callout" data-tone={tone}>
      <Icon aria-hidden />
      <div className="grow">
        {title && <strong className="callout-title">{title}</strong>}
        {children}
      </div>
      {actions && <div className="callout-actions">{actions}</div>}
    </div>
  )
}
