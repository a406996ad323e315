// Shown while every hosted tool is held back, because the saved switches could not be read.
import type { ReactNode } from 'react'
import { Button } from '../components/button.tsx'
import { Callout } from '../components/states.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

export function LostChoices(): ReactNode {
  const isLost = useApp((state) => state.toolChoices.isLost)
  if (!isLost) return null
  return (
    <Callout
      tone="warning"
      title="The tools of all servers are held back"
      actions={<Button onClick={() => act('server.confirmTools')}>Offer the tools again</Button>}
    >
      Your saved switches could not be read. In each server’s details, turn off the tools that you do not
      want, then offer the rest again.
    </Callout>
  )
}
