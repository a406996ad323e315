// The three steps that connect a browser profile.
import { type ReactNode, useState } from 'react'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { CopyField } from '../components/copy.tsx'
import { Card, CardPart, Section } from '../components/layout.tsx'
import { ErrorState, Loading } from '../components/states.tsx'
import { useQuery } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { HostStep } from './host-step.tsx'

export function BrowserSection(): ReactNode {
  const profiles = useApp((state) => state.clients.filter(({ origin }) => origin.kind === 'browser'))
  const isConnected = profiles.some(({ connected }) => connected)
  const [isWanted, setWanted] = useState(false)
  return (
    <Section
      title="Personal browser"
      description="Lets clients work in your signed-in Chrome, Chromium, Brave, Edge or Vivaldi, on the sites that you grant. There they cannot run scripts, or read cookies or password fields."
      actions={
        profiles.length > 0 && (
          <>
            <Badge tone={isConnected ? 'success' : 'neutral'}>
              {isConnected ? 'Ready' : 'Browser closed'}
            </Badge>
            <Button size="small" aria-expanded={isWanted} onClick={() => setWanted(!isWanted)}>
              {isWanted ? 'Hide the steps' : 'Show the steps'}
            </Button>
          </>
        )
      }
    >
      {(profiles.length === 0 || isWanted) && <Steps />}
    </Section>
  )
}

function Steps(): ReactNode {
  const { value: guide, error, reload } = useQuery('browser.guide', undefined)
  if (error) return <ErrorState message={error} onRetry={reload} />
  if (!guide) return <Loading />
  return (
    <Card>
      <HostStep guide={guide} onChange={reload} />
      <CardPart>
        <h3>2. Load the extension</h3>
        <p className="small muted">
          In the profile that clients may use, open <span className="mono">chrome://extensions</span>, turn on
          Developer mode, choose Load unpacked, and pick this folder.
        </p>
        <CopyField label="the extension’s folder" text={guide.extensionFolder} />
      </CardPart>
      <CardPart>
        <h3>3. Answer its request</h3>
        <p className="small muted">
          The profile asks to connect, here in this window. If it does not, click the extension’s icon. That
          icon shows ON whenever an agent is at work.
        </p>
      </CardPart>
    </Card>
  )
}
