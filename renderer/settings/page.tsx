import { Settings as SettingsIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button } from '../components/button.tsx'
import { Path } from '../components/inert.tsx'
import { Card, PageHeader, Section } from '../components/layout.tsx'
import type { Page } from '../shell/page.ts'
import { Slot } from '../shell/slot.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { Declarations } from './declarations.tsx'
import { General } from './general.tsx'
import { HealthChecks } from './health.tsx'
import { Http } from './http.tsx'
import { SelfTest } from './self-test.tsx'
import { ValueRow } from './value-row.tsx'

function Settings(): ReactNode {
  const app = useApp((state) => state.app)
  const { version, audit } = useApp((state) => state.settings)
  return (
    <>
      <PageHeader
        title="Settings"
        description={
          <>
            Kept in <Path path={app.settingsPath} />, which you can also edit while Drawbridge runs.
          </>
        }
        actions={<Button onClick={() => act('desktop.editSettings')}>Open the file</Button>}
      />
      <General />
      <HealthChecks />
      <SelfTest />
      <Http />
      <Slot place="settings" />
      <Declarations
        setting="mcpServers"
        title="MCP servers"
        noun="server"
        description="Drawbridge hosts these, and their tools pass the same gate."
        template={{ command: 'npx', args: ['-y', 'some-mcp-server'] }}
      />
      <Declarations
        setting="agents"
        title="Your own agents"
        noun="agent"
        description="Programs that speak the Agent Client Protocol, beside those found on PATH."
        template={{ command: 'opencode', args: ['acp'] }}
      />
      <Section
        title="Audit log retention"
        description="Pruning removes the oldest events, and keeps the log verifiable."
      >
        <Card>
          <ValueRow title="Days to keep events" path={['audit', 'maxAgeDays']} value={audit.maxAgeDays} />
          <ValueRow title="Largest size in MB" path={['audit', 'maxSizeMb']} value={audit.maxSizeMb} />
        </Card>
      </Section>
      <p className="small muted">
        Drawbridge {app.version} · settings format {version}
      </p>
    </>
  )
}

export const page: Page = { label: 'Settings', icon: SettingsIcon, order: 90, component: Settings }
