import { Import, Plus, Server } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { ServerView } from '../../preload/contract/servers.ts'
import { Button } from '../components/button.tsx'
import { Path } from '../components/inert.tsx'
import { Card, List, PageHeader, Section } from '../components/layout.tsx'
import { Empty } from '../components/states.tsx'
import { useApp } from '../store/state.ts'
import { LostChoices } from './lost-choices.tsx'
import { MoveDialog } from './move-dialog.tsx'
import { Moves } from './moves.tsx'
import { ReceiptRow } from './receipt-row.tsx'
import { SecretRow } from './secret-row.tsx'
import { AddServer } from './server-dialog.tsx'
import { ServerRow } from './server-row.tsx'

export default function Servers(): ReactNode {
  const servers = useApp((state) => state.servers)
  const receipts = useApp((state) => state.receipts)
  const secrets = useApp((state) => state.storedSecrets)
  const [adding, setAdding] = useState(false)
  const [moving, setMoving] = useState(false)

  return (
    <>
      <PageHeader
        title="Servers"
        description="Other MCP servers, whose tools reach your clients through the same approvals and audit log."
        actions={
          <>
            <Button icon={Import} onClick={() => setMoving(true)}>
              Move my servers
            </Button>
            <Button icon={Plus} onClick={() => setAdding(true)}>
              Add server
            </Button>
          </>
        }
      />
      <LostChoices />
      {servers.length === 0 && (
        <Card>
          <Empty icon={Server} title="No servers">
            Add one, or move those of your clients here. Those that an allowed folder declares, in .mcp.json
            for example, appear here and ask before they start.
          </Empty>
        </Card>
      )}
      {[...Map.groupBy(servers, ({ workspace }) => workspace)].map(([workspace, group]) => (
        <Group key={workspace} workspace={workspace} servers={group} />
      ))}
      <Moves />
      {receipts.length > 0 && (
        <Section
          title="Receipts"
          description="Each lets one server start, for as long as it stays as you saw it."
        >
          <Card>
            <List label="Receipts">
              {receipts.map((receipt) => (
                <ReceiptRow key={receipt.id} receipt={receipt} />
              ))}
            </List>
          </Card>
        </Section>
      )}
      {secrets.length > 0 && (
        <Section
          title="Stored secrets"
          description="Each is in the keychain, for one server, until you forget it."
        >
          <Card>
            <List label="Stored secrets">
              {secrets.map((secret) => (
                <SecretRow key={`${secret.id}/${secret.name}`} secret={secret} />
              ))}
            </List>
          </Card>
        </Section>
      )}
      {moving && <MoveDialog onClose={() => setMoving(false)} />}
      {adding && <AddServer onClose={() => setAdding(false)} />}
    </>
  )
}

function Group({ workspace, servers }: { workspace: string | null; servers: ServerView[] }): ReactNode {
  return (
    <Section
      title={workspace ? <Path path={workspace} /> : 'Your own'}
      description={
        workspace ? 'Declared by this folder. None starts without a receipt.' : 'From settings.json.'
      }
    >
      <Card>
        <List label="Servers">
          {servers.map((server) => (
            <ServerRow key={server.id} server={server} />
          ))}
        </List>
      </Card>
    </Section>
  )
}
