// The moves that can still be undone.
import { Import } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { MoveView } from '../../preload/contract/server-moves.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { act, send, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { toast } from '../store/toasts.ts'

export function Moves(): ReactNode {
  const moves = useApp((state) => state.serverMoves)
  if (moves.length === 0) return null
  return (
    <Section
      title="Moves"
      description="Each has backups of the clients’ configs, which hold their secrets in plain text until you delete them."
    >
      <Card>
        <List label="Moves">
          {moves.map((move) => (
            <MoveRow key={move.id} move={move} />
          ))}
        </List>
      </Card>
    </Section>
  )
}

function MoveRow({ move: { id, at, servers, apps } }: { move: MoveView }): ReactNode {
  const [asking, setAsking] = useState<'undo' | 'keep' | null>(null)
  const undoing = useTask()
  const close = (): void => setAsking(null)

  async function undo(): Promise<void> {
    await send('move.undo', { id })
    toast('The move is undone. Restart each client to get its servers back.')
  }

  return (
    <>
      <Row
        icon={Import}
        title={<Inert text={servers.join(', ')} limit={300} />}
        detail={
          <>
            From {apps.join(', ')}, <RelativeTime at={at} />
          </>
        }
        actions={
          <>
            <Button size="small" onClick={() => setAsking('undo')}>
              Undo…
            </Button>
            <Button size="small" onClick={() => setAsking('keep')}>
              Delete backups…
            </Button>
          </>
        }
      />
      {asking === 'undo' && (
        <Confirmation
          title="Undo this move?"
          action="Undo the move"
          onConfirm={() => undoing.run(undo)}
          onClose={close}
        >
          <p>
            Each server goes back into its client’s config as it was written, with the secrets that it had
            then, and is removed from Drawbridge. Whatever else has been saved in those files stays.
          </p>
          {undoing.error && (
            <div role="alert">
              <Callout tone="failure">
                <Inert text={undoing.error} />
              </Callout>
            </div>
          )}
        </Confirmation>
      )}
      {asking === 'keep' && (
        <Confirmation
          title="Delete the backups?"
          action="Delete the backups"
          onConfirm={() => act('move.keep', { id })}
          onClose={close}
        >
          The servers stay in Drawbridge, and the move can no longer be undone. Comments that stood inside
          their entries are only in the backups.
        </Confirmation>
      )}
    </>
  )
}
