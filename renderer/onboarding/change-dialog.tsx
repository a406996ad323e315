// Shows a change to a client's config, and makes it only as shown.
import type { ReactNode } from 'react'
import type { AppView, Change } from '../../preload/contract/onboarding.ts'
import { Button } from '../components/button.tsx'
import { Diff } from '../components/code.tsx'
import { Dialog } from '../components/dialog.tsx'
import { Inert, Path } from '../components/inert.tsx'
import { Facts } from '../components/layout.tsx'
import { Callout, ErrorState, Loading } from '../components/states.tsx'
import { send, useQuery, useTask } from '../store/commands.ts'
import { toast } from '../store/toasts.ts'

interface Props {
  app: AppView
  action: Change['action']
  onClose(): void
}

export function ChangeDialog({ app: { id, name, cautions }, action, onClose }: Props): ReactNode {
  const { value: preview, error, reload } = useQuery('apps.preview', { id, action })
  const saving = useTask()
  const isUndo = action === 'undo'

  async function save(hash: string): Promise<void> {
    if (!(await saving.run(() => send('apps.change', { id, action, hash })))) return reload()
    if (isUndo) toast(`The change to ${name} is undone.`)
    onClose()
  }

  return (
    <Dialog
      wide
      title={isUndo ? `Undo the change to ${name}` : `Connect ${name}`}
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button
            variant="primary"
            disabled={!preview || saving.busy}
            onClick={() => preview && save(preview.hash)}
          >
            Make this change
          </Button>
        </>
      }
    >
      {error && <ErrorState title="This change cannot be made" message={error} onRetry={reload} />}
      {!error && !preview && <Loading />}
      {preview && (
        <>
          {saving.error && (
            <div role="alert">
              <Callout tone="warning">
                <Inert text={saving.error} /> Below is the change as it would be now.
              </Callout>
            </div>
          )}
          <p>
            {isUndo
              ? 'This takes back Drawbridge’s entry, and keeps whatever else has been saved since. A client that is paired stays paired until you forget it on the Clients page.'
              : `This tells ${name} how to reach Drawbridge. It holds no token, and you can undo it.`}
          </p>
          {cautions.map((caution) => (
            <Callout key={caution} tone="warning">
              {caution}
            </Callout>
          ))}
          <Diff text={preview.diff} label={`Change to the config of ${name}`} maxHeight={300} />
          <Facts
            rows={[
              [preview.isNew ? 'New file' : 'File', <Path key="path" path={preview.path} />],
              ...(preview.target ? [['Links to', <Path key="target" path={preview.target} />] as const] : []),
              ...(preview.isNew ? [] : [['Backup', 'Kept in ~/.drawbridge/config-backups'] as const]),
            ]}
          />
        </>
      )}
    </Dialog>
  )
}
