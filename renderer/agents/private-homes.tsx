// What agents keep between the runs of a project, and the way to delete it.
import { type ReactNode, useState } from 'react'
import type { AgentHome } from '../../preload/contract/agent-homes.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { shortenHome } from '../components/format.ts'
import { Inert, Path } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { RelativeTime } from '../components/time.tsx'
import { act, useQuery } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

const TITLE = 'Agents’ private homes'

export function PrivateHomes(): ReactNode {
  const revision = useApp((state) => state.agentHomesRevision)
  const userHome = useApp((state) => state.app.home)
  const { value: homes = [] } = useQuery('agentHomes.list', {}, revision)
  const [chosen, choose] = useState<AgentHome | null>(null)
  if (homes.length === 0) return null
  const nameOf = ({ id, madeFor }: AgentHome): string =>
    madeFor ? `${madeFor.agent} in ${shortenHome(madeFor.folder, userHome)}` : id
  return (
    <Section
      title={TITLE}
      description="An agent that you start with drawbridge run keeps its conversations, answers and caches for each project here. They stay until you delete them."
    >
      <Card>
        <List label={TITLE}>
          {homes.map((home) => (
            <Row
              key={home.id}
              title={<Inert text={nameOf(home)} />}
              detail={<Path path={home.path} />}
              meta={home.isInUse ? 'In use' : <RelativeTime at={home.usedAt} />}
              actions={
                <Button size="small" variant="ghost" disabled={home.isInUse} onClick={() => choose(home)}>
                  Delete
                </Button>
              }
            />
          ))}
        </List>
      </Card>
      {chosen && (
        <Confirmation
          title="Delete this private home?"
          action="Delete private home"
          onClose={() => choose(null)}
          onConfirm={() => act('agentHomes.delete', { id: chosen.id })}
        >
          <p>
            <Inert text={nameOf(chosen)} /> loses the settings that it chose in the sandbox, and any
            conversation that was not copied to your own folders. This cannot be undone. Your project and the
            agent’s own folders stay as they are.
          </p>
        </Confirmation>
      )}
    </Section>
  )
}
