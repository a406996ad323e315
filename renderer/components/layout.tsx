// The pieces that a page is laid out with.
import './layout.css'
import type { LucideIcon } from 'lucide-react'
import { createContext, type ReactNode, use, useId } from 'react'
import type { Tone } from './badge.tsx'

interface Heading {
  title: ReactNode
  description?: ReactNode
  actions?: ReactNode
}

export function PageHeader({ title, description, actions }: Heading): ReactNode {
  return (
    <div className="heading">
      <div className="heading-text">
        <h1>{title}</h1>
        {description && <p className="muted">{description}</p>}
      </div>
      {actions && <div className="cluster">{actions}</div>}
    </div>
  )
}

/** A titled region of a page. Its content is usually a Card. */
export function Section({
  title,
  description,
  actions,
  children,
}: Heading & { children: ReactNode }): ReactNode {
  const id = useId()
  return (
    <section className="section" aria-labelledby={id}>
      <div className="heading">
        <div className="heading-text">
          <h2 id={id}>{title}</h2>
          {description && <p className="small muted">{description}</p>}
        </div>
        {actions && <div className="cluster">{actions}</div>}
      </div>
      {children}
    </section>
  )
}

/** A surface. Unless it is `padded`, a line divides its children, which are rows, lists or card parts. */
export function Card({
  padded,
  className = '',
  children,
}: {
  padded?: boolean
  className?: string
  children: ReactNode
}): ReactNode {
  return <div className={`card ${padded ? 'card-part stack' : 'divided'} ${className}`}>{children}</div>
}

export function CardPart({ children }: { children: ReactNode }): ReactNode {
  return <div className="card-part stack">{children}</div>
}

/** Rows that are items of one list. */
export function List({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/useSemanticElements: the same Row also stands alone, where it is no list item
    <div role="list" aria-label={label} className="divided">
      <InList value={true}>{children}</InList>
    </div>
  )
}

const InList = createContext(false)

export interface RowProps {
  icon?: LucideIcon
  /** Colours the icon. */
  tone?: Tone
  title: ReactNode
  detail?: ReactNode
  /** Quiet text before the actions, such as a time. */
  meta?: ReactNode
  actions?: ReactNode
  /** Goes below, at the row's full width. */
  children?: ReactNode
}

export function Row({
  icon: Icon,
  tone = 'neutral',
  title,
  detail,
  meta,
  actions,
  children,
}: RowProps): ReactNode {
  return (
    <div className="row" role={use(InList) ? 'listitem' : undefined}>
      <div className="row-line">
        {Icon && (
          <span className="row-icon" data-tone={tone}>
            <Icon aria-hidden />
          </span>
        )}
        <div className="row-text">
          <div className="row-title">{title}</div>
          {detail && <div className="small muted">{detail}</div>}
        </div>
        {(meta || actions) && (
          <div className="row-end">
            {meta && <span className="small muted">{meta}</span>}
            {actions}
          </div>
        )}
      </div>
      {children && <InList value={false}>{children}</InList>}
    </div>
  )
}

/** Labelled values in two columns. */
export function Facts({
  rows,
}: {
  rows: readonly (readonly [label: ReactNode, value: ReactNode])[]
}): ReactNode {
  return (
    <dl className="facts">
      {rows.map(([label, value], index) => (
        <div key={index}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  )
}
