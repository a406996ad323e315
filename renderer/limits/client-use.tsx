// What each client's confined commands use, beside its limits.
import { type ReactNode, useEffect, useState } from 'react'
import type { ClientView } from '../../preload/contract/control.ts'
import { describeMb, type Limits, MB, type Use } from '../../preload/contract/limits.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, Facts, List, Row, Section } from '../components/layout.tsx'
import { ErrorState } from '../components/states.tsx'
import { act, useQuery } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

const REFRESH_MS = 2000

export function ClientUse(): ReactNode {
  const clients = useApp((state) => state.clients).filter(({ origin }) => origin.kind !== 'browser')
  const limits = useApp((state) => state.limits)
  const [round, setRound] = useState(0)
  const { value, error, reload } = useQuery('limits.use', { isFresh: round === 0 }, round)
  // The next question waits for the last answer, which takes a while for a large store.
  useEffect(() => {
    if (!value && !error) return
    const timer = setInterval(() => document.hidden || setRound((count) => count + 1), REFRESH_MS)
    return () => clearInterval(timer)
  }, [value, error])

  if (clients.length === 0) return null
  return (
    <Section
      title="Use"
      description="What confined commands take. Each client's limits are on the Clients page."
    >
      <Card>
        {error && <ErrorState message={error} />}
        <List label="Use">
          {clients.map((client) => (
            <UseRow
              key={client.id}
              client={client}
              use={value?.[client.id]}
              limits={limits[client.id]?.inForce}
              onEmptied={reload}
            />
          ))}
        </List>
      </Card>
    </Section>
  )
}

function UseRow({
  client,
  use,
  limits,
  onEmptied,
}: {
  client: ClientView
  use?: Use
  limits?: Limits
  onEmptied(): void
}): ReactNode {
  const [isAsking, setAsking] = useState(false)
  const name = <Inert text={client.name} limit={80} />
  const share = (bytes: number, limitMb: number): string =>
    `${describeMb(bytes / MB)} of ${describeMb(limitMb)}`
  return (
    <Row
      title={<strong>{name}</strong>}
      detail={client.access === 'full' && 'It has full access. Commands outside the sandbox are not counted.'}
      actions={
        <Button size="small" onClick={() => setAsking(true)}>
          Empty store…
        </Button>
      }
    >
      {use && limits ? (
        <Facts
          rows={[
            ['Memory', share(use.memoryBytes, limits.memoryMb)],
            ['Processes', `${use.processes} of ${limits.processes}`],
            ['Store (/tmp and caches)', share(use.storeBytes, limits.storeMb)],
            ['/dev/shm', share(use.memoryFilesBytes, limits.memoryFilesMb)],
          ]}
        />
      ) : (
        <p className="small muted">Measuring…</p>
      )}
      {isAsking && (
        <Confirmation
          title={<>Empty the store of {name}?</>}
          action="Stop and empty"
          onConfirm={() => act('limits.emptyStore', { id: client.id }).finally(onEmptied)}
          onClose={() => setAsking(false)}
        >
          Everything that it is running is stopped. Its own /tmp, caches and /dev/shm are deleted, which
          cannot be undone. Your folders and your own caches are not touched.
        </Confirmation>
      )}
    </Row>
  )
}
