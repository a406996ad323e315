import { FileDiff } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Checkpoint } from '../../preload/contract/checkpoints.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { Select } from '../components/fields.tsx'
import { Path } from '../components/inert.tsx'
import { Card, PageHeader } from '../components/layout.tsx'
import { Callout, Empty, ErrorState, Loading } from '../components/states.tsx'
import { act, useQuery } from '../store/commands.ts'
import { useRoute } from '../store/route.ts'
import { useApp } from '../store/state.ts'
import { HeldChanges } from './held.tsx'
import { ReviewOf } from './review.tsx'

function labelOf({ folder, cause, client, at }: Checkpoint): string {
  const event = { grant: `the grant to ${client}`, run: `the run of ${client}`, restore: 'a restore' }[cause]
  const time = new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' })
  return `${folder.split('/').at(-1) || folder}, before ${event}, ${time}`
}

export default function Changes(): ReactNode {
  const revision = useApp((state) => state.checkpoints?.revision)
  const taking = useApp((state) => state.checkpoints?.taking ?? [])
  const { value: all, error, reload } = useQuery('checkpoints.list', {}, revision)
  const [chosenId, choose] = useState<string>()
  const [isDeleting, setDeleting] = useState(false)
  const wanted = useRoute((route) => route.params.folder)
  const starts = all?.filter(({ cause }) => cause !== 'restore')
  const chosen =
    all?.find(({ id }) => id === chosenId) ??
    starts?.find(({ folder }) => folder === wanted) ??
    starts?.[0] ??
    all?.[0]
  // A checkpoint that arrives later must not take the place of the one under the user's pointer.
  if (chosen && chosen.id !== chosenId) choose(chosen.id)

  return (
    <>
      <PageHeader
        title="Changes"
        description="Everything that changed in a folder since a grant or an agent run began, whoever changed it."
      />
      <HeldChanges />
      {[...new Set(taking)].map((folder) => (
        <Callout key={folder} tone="info">
          Taking a checkpoint of <Path path={folder} />…
        </Callout>
      ))}
      {error ? <ErrorState message={error} onRetry={reload} /> : !all && <Loading />}
      {all?.length === 0 && (
        <Card>
          <Empty icon={FileDiff} title="No checkpoints yet">
            Each folder grant and each agent run starts with one.
          </Empty>
        </Card>
      )}
      {all && chosen && (
        <>
          <div className="form-line">
            <Select
              label="Checkpoint"
              hideLabel
              className="grow"
              value={chosen.id}
              options={all.map((each) => ({ value: each.id, label: labelOf(each) }))}
              onChange={choose}
            />
            <Button variant="ghost" onClick={() => setDeleting(true)}>
              Delete checkpoint
            </Button>
          </div>
          <ReviewOf key={chosen.id} checkpoint={chosen} revision={revision} />
          {isDeleting && (
            <Confirmation
              title="Delete this checkpoint?"
              action="Delete"
              onClose={() => setDeleting(false)}
              onConfirm={() => act('checkpoints.delete', { id: chosen.id })}
            >
              <p>The folder stays as it is, and can no longer be restored to this point.</p>
            </Confirmation>
          )}
        </>
      )}
    </>
  )
}
