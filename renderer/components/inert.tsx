import './inert.css'
import type { ReactNode } from 'react'
import { excerpt, splitUnseen } from '../../preload/visible-text.ts'
import { useApp } from '../store/state.ts'
import { shortenHome } from './format.ts'

/** The text with each run of unseen characters replaced by a mark that names them. */
export function marked(text: string, multiline: boolean): ReactNode[] {
  return splitUnseen(text, multiline).map((part, index) =>
    index % 2 ? (
      <span key={index} className="unseen">
        {part}
      </span>
    ) : (
      part
    ),
  )
}

export interface InertProps {
  text: string
  mono?: boolean
  /** Keeps line breaks and tabs, which are otherwise marked. */
  multiline?: boolean
  /** Stays on one line, and ends in an ellipsis. */
  truncate?: boolean
  /** Beyond this many characters, the middle is left out and counted. */
  limit?: number
}

/** Text that someone else wrote. It cannot hide, reorder or outgrow what is around it. */
export function Inert({ text, mono, multiline = false, truncate, limit = 600 }: InertProps): ReactNode {
  const { head, omitted, tail } = excerpt(text, limit)
  return (
    <span className={`inert${mono ? ' mono' : ''}${truncate ? ' truncate' : ''}`}>
      {marked(head, multiline)}
      {omitted > 0 && <span className="omitted">{omitted.toLocaleString('en')} more characters</span>}
      {marked(tail, multiline)}
    </span>
  )
}

/** A path, with `~` for the home folder. */
export function Path({ path, truncate }: { path: string; truncate?: boolean }): ReactNode {
  const home = useApp((state) => state.app.home)
  return <Inert text={shortenHome(path, home)} mono truncate={truncate} />
}
