import { type ReactNode, useState } from 'react'
import { spellCommand } from '../../preload/spell-command.ts'
import { CopyField } from '../components/copy.tsx'
import { Section } from '../components/layout.tsx'
import { Segmented } from '../components/toggles.tsx'
import { useApp } from '../store/state.ts'

const FORMATS = [
  { value: 'json', label: 'JSON' },
  { value: 'toml', label: 'TOML' },
  { value: 'command', label: 'Command' },
] as const
type Format = (typeof FORMATS)[number]['value']

function configFor(format: Format, cli: string): string {
  const command = JSON.stringify(cli)
  switch (format) {
    case 'json':
      return `{ "mcpServers": { "drawbridge": {\n  "command": ${command},\n  "args": ["connect"]\n} } }`
    case 'toml':
      return `[mcp_servers.drawbridge]\ncommand = ${command}\nargs = ["connect"]`
    case 'command':
      return spellCommand([cli, 'connect'])
  }
}

export function ConnectSection(): ReactNode {
  const cli = useApp((state) => state.app.cli)
  const [format, setFormat] = useState<Format>('json')
  return (
    <Section
      title="Connect any MCP client"
      description="Put this in the client’s configuration. It holds no token: you pair the client when it connects."
      actions={<Segmented label="Format" value={format} options={FORMATS} onChange={setFormat} />}
    >
      <CopyField label="configuration" text={configFor(format, cli)} />
    </Section>
  )
}
