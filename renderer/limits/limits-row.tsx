// A client's limits on its card, and the form that changes them.
import { type ReactNode, useState } from 'react'
import type { ClientView } from '../../preload/contract/control.ts'
import {
  type ClientLimits,
  describeLimits,
  isLooser,
  type Limits,
  limitsSchema,
} from '../../preload/contract/limits.ts'
import { Button } from '../components/button.tsx'
import { FormDialog } from '../components/dialog.tsx'
import { TextField } from '../components/fields.tsx'
import { Inert } from '../components/inert.tsx'
import { Row } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { send, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

const KEYS = limitsSchema.keyof().options
const LABELS: Record<keyof Limits, string> = {
  memoryMb: 'Memory, in MB',
  processes: 'Processes (on Linux, threads count too)',
  storeMb: '/tmp and caches, in MB',
  memoryFilesMb: '/dev/shm, in MB (Linux only)',
}

export function LimitsRow({ client }: { client: ClientView }): ReactNode {
  const limits = useApp((state) => state.limits[client.id])
  const [isEditing, setEditing] = useState(false)
  if (!limits) return null
  return (
    <>
      <Row
        title="Limits"
        detail={
          client.access === 'full'
            ? 'Commands that run outside the sandbox have no limits.'
            : `Its confined commands may use ${describeLimits(limits.inForce)}.`
        }
        actions={
          <Button size="small" disabled={client.access === 'full'} onClick={() => setEditing(true)}>
            Change limits…
          </Button>
        }
      />
      {isEditing && <LimitsForm client={client} {...limits} onClose={() => setEditing(false)} />}
    </>
  )
}

function LimitsForm({
  client,
  inForce,
  inherited,
  onClose,
}: ClientLimits & { client: ClientView; onClose(): void }): ReactNode {
  const task = useTask()
  const [texts, setTexts] = useState<Partial<Record<keyof Limits, string>>>(() =>
    Object.fromEntries(KEYS.map((key) => [key, inForce[key] === inherited[key] ? '' : String(inForce[key])])),
  )
  const limits: Partial<Limits> = Object.fromEntries(
    KEYS.filter((key) => texts[key]?.trim()).map((key) => [key, Number(texts[key])]),
  )
  const errorOf = (key: keyof Limits): string | null => {
    const schema = limitsSchema.shape[key]
    if (schema.optional().safeParse(limits[key]).success) return null
    return `Give a whole number from ${schema.minValue} to ${schema.maxValue}.`
  }
  const raises = isLooser({ ...inherited, ...limits }, inForce)
  return (
    <FormDialog
      title={
        <>
          Limits of <Inert text={client.name} limit={80} />
        </>
      }
      action={raises ? 'Raise limits' : 'Save limits'}
      isReady={!task.busy && !KEYS.some(errorOf)}
      error={task.error}
      onSubmit={async () =>
        (await task.run(() => send('limits.set', { id: client.id, limits }))) && onClose()
      }
      onClose={onClose}
    >
      <p className="muted">
        An empty field takes the default. Changes also apply to commands that are running.
      </p>
      {KEYS.map((key) => (
        <TextField
          key={key}
          label={LABELS[key]}
          inputMode="numeric"
          placeholder={String(inherited[key])}
          value={texts[key] ?? ''}
          error={errorOf(key)}
          onChange={(text) => setTexts({ ...texts, [key]: text })}
        />
      ))}
      {raises && (
        <Callout tone="warning">
          With a higher limit, a command that goes wrong can take more of this computer before it is stopped.
        </Callout>
      )}
    </FormDialog>
  )
}
