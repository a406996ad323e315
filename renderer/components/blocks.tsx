import { type ReactNode, useState } from 'react'
import type { Block } from '../../preload/contract/control.ts'
import { Button } from './button.tsx'
import { Code, Diff, WholeList } from './code.tsx'
import { plural } from './format.ts'
import { Inert } from './inert.tsx'
import { Facts } from './layout.tsx'
import { Callout } from './states.tsx'

const FIRST_DIFFS = 10
const MORE_DIFFS = 100

function BlockView({ block }: { block: Block }): ReactNode {
  switch (block.kind) {
    case 'code':
      return <Code text={block.text} label={block.label} />
    case 'diff':
      return <Diff text={block.text} label={block.label} />
    case 'list':
      return <WholeList label={block.label} items={block.items} />
    case 'facts':
      return (
        <Facts
          rows={block.rows.map(([label, value]) => [
            <Inert key="label" text={label} limit={80} />,
            <Inert key="value" text={value} limit={value.length} />,
          ])}
        />
      )
    case 'warning':
      return (
        <Callout tone="warning">
          <Inert text={block.text} />
        </Callout>
      )
  }
}

/** The body of a request. Of many diffs, the later ones wait for a click. */
export function Blocks({ blocks }: { blocks: readonly Block[] }): ReactNode {
  const [limit, setLimit] = useState(FIRST_DIFFS)
  const waiting = new Set<Block>(blocks.filter(({ kind }) => kind === 'diff').slice(limit))
  return (
    <>
      {blocks.map((block, index) => !waiting.has(block) && <BlockView key={index} block={block} />)}
      {waiting.size > 0 && (
        <div className="code-more">
          {plural(waiting.size, 'further diff')} not shown
          <Button size="small" onClick={() => setLimit(limit + MORE_DIFFS)}>
            Show more diffs
          </Button>
        </div>
      )}
    </>
  )
}
