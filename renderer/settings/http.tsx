import type { ReactNode } from 'react'
import { Select } from '../components/fields.tsx'
import { Card, Row, Section } from '../components/layout.tsx'
import { Switch } from '../components/toggles.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { ValueRow } from './value-row.tsx'

const TUNNELS = [
  { value: 'off', label: 'None' },
  { value: 'quick', label: 'Quick' },
  { value: 'named', label: 'Named' },
]

export function Http(): ReactNode {
  const http = useApp((state) => state.settings.http)
  return (
    <Section title="HTTP" description="For remote clients. Each one needs your consent or a token.">
      <Card>
        <Row
          title="Serve MCP over HTTP"
          detail="Listens on 127.0.0.1 only."
          actions={
            <Switch
              label="Serve MCP over HTTP"
              hideLabel
              checked={http.enabled}
              onChange={(value) => act('settings.set', { path: ['http', 'enabled'], value })}
            />
          }
        />
        <ValueRow title="Port" path={['http', 'port']} value={http.port} />
        <ValueRow
          title="Public address"
          detail="The HTTPS address of your own tunnel or proxy."
          placeholder="https://…"
          path={['http', 'publicUrl']}
          value={http.publicUrl}
        />
        <Row
          title="Tunnel"
          detail="The cloudflared tunnel that Drawbridge runs. A quick one gets a new address at every start."
          actions={
            <Select
              label="Tunnel"
              hideLabel
              value={http.tunnel}
              options={TUNNELS}
              onChange={(value) => act('settings.set', { path: ['http', 'tunnel'], value })}
            />
          }
        />
      </Card>
    </Section>
  )
}
