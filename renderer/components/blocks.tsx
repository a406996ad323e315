import type { ReactNode } from 'react'
import type { Block } from '../../preload/contract/control.ts'
import { Code, Diff } from './code.tsx'
import { Inert } from './inert.tsx'
import { Facts } from './layout.tsx'
import { Callout } from './states.tsx'

function BlockView({ block }: { block: Block }): ReactNode {
  switch (block.kind) {
    case 'code':
      return <Code text={block.text} label={block.label} />
    case 'diff':
      return <Diff text={block.text} label={block.label} />
    case 'facts':
      return (
        <Facts
          rows={block.rows.map(([label, value]) => [
            <Inert key="label" text={label} limit={80} />,
            <Inert key="value" text={value} />,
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

/** The body of a request, or of a recorded plan. */
export function Blocks({ blocks }: { blocks: readonly Block[] }): ReactNode {
  return blocks.map((block, index) => <BlockView key={index} block={block} />)
}
