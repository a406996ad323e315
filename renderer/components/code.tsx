// Blocks of someone else's text: a command, some output, a list or a diff.
import './code.css'
import { type ReactNode, useMemo, useState } from 'react'
import type { Block } from '../../preload/contract/control.ts'
import { excerpt } from '../../preload/visible-text.ts'
import { Button } from './button.tsx'
import { diffLines } from './diff-lines.ts'
import { plural } from './format.ts'
import { Inert, marked } from './inert.tsx'

const FIRST_CHARACTERS = 4000
const MORE_CHARACTERS = 100_000
const FIRST_LINES = 200
const MORE_LINES = 2000
/** A group that is out of sight is not laid out, which keeps a list of 50,000 paths quick. */
const ITEMS_PER_GROUP = 200

interface BlockProps {
  text: string
  label?: string
  /** In pixels. Beyond it, the block scrolls. */
  maxHeight?: number
}

function Frame({
  label,
  size,
  maxHeight,
  children,
}: Omit<BlockProps, 'text'> & { size: ReactNode; children: ReactNode }): ReactNode {
  return (
    <figure className="code">
      {(label || size) && (
        <figcaption>
          <span className="grow">{label && <Inert text={label} limit={200} />}</span>
          <span className="numeric">{size}</span>
        </figcaption>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must reach that */}
      <div className="code-scroll mono" style={{ maxHeight }} tabIndex={0}>
        {children}
        <p className="code-below" aria-hidden>
          More below
        </p>
      </div>
    </figure>
  )
}

function More({ left, onClick }: { left: string; onClick(): void }): ReactNode {
  return (
    <div className="code-more">
      {left} not shown
      <Button size="small" onClick={onClick}>
        Show more
      </Button>
    </div>
  )
}

export function Code({ text, ...frame }: BlockProps): ReactNode {
  const [limit, setLimit] = useState(FIRST_CHARACTERS)
  const lines = useMemo(() => text.trimEnd().split('\n').length, [text])
  const { head, omitted, tail } = excerpt(text, limit)
  const size =
    (lines > 4 || text.length > 200) && `${plural(lines, 'line')}, ${plural(text.length, 'character')}`
  return (
    <Frame {...frame} size={size}>
      <pre>{marked(head, true)}</pre>
      {omitted > 0 && (
        <>
          <More left={plural(omitted, 'character')} onClick={() => setLimit(limit + MORE_CHARACTERS)} />
          <pre>{marked(tail, true)}</pre>
        </>
      )}
    </Frame>
  )
}

/** Every item, whole, however many there are. */
export function WholeList({ label, items }: Omit<Extract<Block, { kind: 'list' }>, 'kind'>): ReactNode {
  const groups = useMemo(
    () =>
      Array.from({ length: Math.ceil(items.length / ITEMS_PER_GROUP) }, (_, index) => (
        <div key={index} className="code-items">
          {items
            .slice(index * ITEMS_PER_GROUP, (index + 1) * ITEMS_PER_GROUP)
            .map(({ text, warning }, place) => (
              <div key={place}>
                {marked(text, false)} {warning && <strong>{marked(warning, false)}</strong>}
              </div>
            ))}
        </div>
      )),
    [items],
  )
  return (
    <Frame label={label} size={items.length > 1 && `${items.length.toLocaleString('en')} in all`}>
      {groups}
    </Frame>
  )
}

/** Headers and context must not be all that a short block shows, also when it shrinks with the window. */
function revealFirstChange(diff: HTMLElement | null): (() => void) | undefined {
  const change = diff?.querySelector<HTMLElement>('[data-kind="added"], [data-kind="removed"]')
  const scroller = diff?.parentElement
  if (!change || !scroller) return undefined
  const resizes = new ResizeObserver(() => {
    if (scroller.scrollTop === 0 && change.offsetTop > scroller.clientHeight / 2)
      scroller.scrollTop = change.offsetTop - scroller.clientHeight / 4
  })
  resizes.observe(scroller)
  return () => resizes.disconnect()
}

/** Shows a unified diff. */
export function Diff({ text, ...frame }: BlockProps): ReactNode {
  const [limit, setLimit] = useState(FIRST_LINES)
  const [lineLimit, setLineLimit] = useState(FIRST_CHARACTERS / 4)
  const lines = useMemo(() => diffLines(text), [text])
  const shown = lines.slice(0, limit)
  const count = (kind: string): number => lines.filter((line) => line.kind === kind).length
  const size = (
    <>
      <span className="diff-added">+{count('added')}</span> <span>−{count('removed')}</span>
    </>
  )
  return (
    <Frame {...frame} size={size}>
      <div className="diff" ref={revealFirstChange}>
        {shown.map((line, index) => (
          <div key={index} data-kind={line.kind}>
            <Inert text={line.text} mono multiline limit={lineLimit} />
          </div>
        ))}
      </div>
      {shown.some((line) => line.text.length > lineLimit) && (
        <More left="Parts of long lines" onClick={() => setLineLimit(lineLimit + MORE_CHARACTERS)} />
      )}
      {lines.length > limit && (
        <More left={plural(lines.length - limit, 'line')} onClick={() => setLimit(limit + MORE_LINES)} />
      )}
    </Frame>
  )
}
