import { Globe } from 'lucide-react'
import { type ReactNode, type SubmitEvent, useState } from 'react'
import type { BrowserGuide } from '../../preload/contract/browser.ts'
import { Button } from '../components/button.tsx'
import { CopyButton } from '../components/copy.tsx'
import { TextField } from '../components/fields.tsx'
import { Path } from '../components/inert.tsx'
import { CardPart, List, Row } from '../components/layout.tsx'
import { act, send, useTask } from '../store/commands.ts'
import { toast } from '../store/toasts.ts'

export function HostStep({ guide, onChange }: { guide: BrowserGuide; onChange(): void }): ReactNode {
  const [folder, setFolder] = useState('')
  const installing = useTask()

  async function installElsewhere(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    await installing.run(async () => {
      toast(`Wrote ${await send('browser.setHost', { folder, isInstalled: true })}`)
      setFolder('')
      onChange()
    })
  }

  return (
    <>
      <CardPart>
        <h3>1. Install the host</h3>
        <p className="small muted">
          One small file tells the browser how to reach Drawbridge, so it needs no debugging port.
          {guide.browsers.length === 0 && ' No browser was found in the usual places.'}
        </p>
      </CardPart>
      {guide.browsers.length > 0 && (
        <List label="Browsers">
          {guide.browsers.map(({ name, folder, hasHost }) => (
            <Row
              key={folder}
              icon={Globe}
              tone={hasHost ? 'success' : 'neutral'}
              title={name}
              detail={<Path path={folder} />}
              meta={hasHost && 'Installed'}
              actions={
                <Button
                  size="small"
                  aria-label={`${hasHost ? 'Remove from' : 'Install for'} ${name}`}
                  onClick={() => act('browser.setHost', { folder, isInstalled: !hasHost }).then(onChange)}
                >
                  {hasHost ? 'Remove' : 'Install'}
                </Button>
              }
            />
          ))}
        </List>
      )}
      <form className="card-part form-line" onSubmit={installElsewhere}>
        <TextField
          label="User data folder"
          hideLabel
          mono
          className="grow"
          placeholder="Another browser’s user data folder"
          value={folder}
          error={installing.error}
          onChange={(text) => {
            setFolder(text)
            installing.clear()
          }}
        />
        <Button type="submit" disabled={!folder.trim()}>
          Install there
        </Button>
        <CopyButton label="the host’s manifest" text={guide.hostManifest} />
      </form>
    </>
  )
}
