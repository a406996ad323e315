// What the rows of every list share.
import { X } from 'lucide-react'
import type { ReactNode } from 'react'
import type { EntryView } from '../../preload/contract/control.ts'
import { plainText } from '../../preload/visible-text.ts'
import { IconButton } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { act } from '../store/commands.ts'
import { toast } from '../store/toasts.ts'

export function LastUse({ at }: { at: number | null }): ReactNode {
  if (at === null) return 'Not used yet'
  return (
    <>
      Used <RelativeTime at={at} />
    </>
  )
}

export function warningOf({ warning }: { warning: string | null }): ReactNode {
  return (
    warning && (
      <Callout tone="warning">
        <Inert text={warning} />
      </Callout>
    )
  )
}

export function RemoveButton({ view: { entry, hide } }: { view: EntryView }): ReactNode {
  async function restore(): Promise<void> {
    const added = await act('allowlist.add', { entries: [entry] })
    if (added && hide.length > 0) await act('allowlist.hide', { path: entry.value, patterns: [...hide] })
  }

  async function remove(): Promise<void> {
    if (await act('allowlist.remove', { entry })) {
      toast(`Removed ${entry.value}`, { action: { label: 'Restore', run: restore } })
    }
  }

  return <IconButton icon={X} label={`Remove ${plainText(entry.value)}`} onClick={remove} />
}
