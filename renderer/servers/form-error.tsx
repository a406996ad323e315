import type { ReactNode } from 'react'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'

/** In a small window, a form's end is out of sight while its button is not. */
function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' })
}

/** Why a dialog's form was refused. */
export function FormError({ error }: { error: string | null }): ReactNode {
  if (!error) return null
  return (
    <div role="alert" ref={reveal}>
      <Callout tone="failure">
        <Inert text={error} multiline />
      </Callout>
    </div>
  )
}
