import type { ReactNode } from 'react'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'

export function Problem({ text }: { text: string | null }): ReactNode {
  if (!text) return null
  return (
    <div role="alert">
      <Callout tone="failure">
        <Inert text={text} multiline />
      </Callout>
    </div>
  )
}
