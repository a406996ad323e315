import { Globe } from 'lucide-react'
import type { ReactNode } from 'react'
import { formatBytes, type LiveHost } from '../../preload/contract/network.ts'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Card, CardPart, List, Row, Section } from '../components/layout.tsx'
import { RelativeTime } from '../components/time.tsx'
import { useApp } from '../store/state.ts'

const MOST_SHOWN = 50

export function LiveHosts(): ReactNode {
  const hosts = useApp((state) => state.liveHosts)
  if (hosts.length === 0) return null
  return (
    <Section
      title="Connections"
      description="Open now. Those of a client or server whose network is open are not seen here."
    >
      <Card>
        <List label="Connections">
          {hosts.slice(0, MOST_SHOWN).map((host) => (
            <HostRow key={host.id} host={host} />
          ))}
        </List>
        {hosts.length > MOST_SHOWN && (
          <CardPart>
            <p className="small muted">And {hosts.length - MOST_SHOWN} more.</p>
          </CardPart>
        )}
      </Card>
    </Section>
  )
}

function HostRow({ host }: { host: LiveHost }): ReactNode {
  return (
    <Row
      icon={Globe}
      title={<Inert text={host.target} mono />}
      detail={<Inert text={[host.ownerName, host.command].filter(Boolean).join(' · ')} truncate />}
      meta={
        <>
          {plural(host.connections, 'connection')} · {formatBytes(host.sent)} sent ·{' '}
          {formatBytes(host.received)} received · <RelativeTime at={host.openedAt} />
        </>
      }
    />
  )
}
