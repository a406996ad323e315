// The commands that covered agents say they ran.
import { type ReactNode, useState } from 'react'
import type { AgentAccount } from '../../preload/contract/agent-accounts.ts'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { Inert, Path } from '../components/inert.tsx'
import { Card, CardPart, List, Row, Section } from '../components/layout.tsx'
import { RelativeTime } from '../components/time.tsx'
import { useApp } from '../store/state.ts'

const SHOWN_AT_FIRST = 5

export function AgentAccounts(): ReactNode {
  const accounts = useApp((state) => state.agentAccounts)
  if (accounts.length === 0) return null
  return (
    <Section
      title="Agents’ commands"
      description="Read from each agent's transcript. An agent could leave a command out or make one up, so these are not in the audit log."
    >
      {accounts.map((account) => (
        <AccountCard key={`${account.agent} ${account.folder}`} {...account} />
      ))}
    </Section>
  )
}

function AccountCard({ agent, folder, commands }: AgentAccount): ReactNode {
  const [showsAll, setShowsAll] = useState(false)
  const shown = commands.toReversed().slice(0, showsAll ? undefined : SHOWN_AT_FIRST)
  return (
    <Card>
      <Row
        title={<Inert text={agent} />}
        detail={<Path path={folder} />}
        meta={<Badge>The agent's own account</Badge>}
      />
      <List label={`Commands of ${agent}`}>
        {shown.map(({ number, text, at }) => (
          <Row key={number} title={<Inert text={text} mono />} meta={<RelativeTime at={at} />} />
        ))}
      </List>
      {shown.length < commands.length && (
        <CardPart>
          <Button variant="ghost" size="small" onClick={() => setShowsAll(true)}>
            Show {commands.length - shown.length} older
          </Button>
        </CardPart>
      )}
    </Card>
  )
}
