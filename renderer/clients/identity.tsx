// How a client is named wherever it is listed.
import { AppWindow, Bot, Cloud, type LucideIcon, SquareTerminal } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ClientView } from '../../preload/contract/control.ts'
import { Badge, Status } from '../components/badge.tsx'
import { shortenHome } from '../components/format.ts'
import { Inert, Path } from '../components/inert.tsx'
import { RelativeTime } from '../components/time.tsx'
import { useApp } from '../store/state.ts'

const ICONS = { local: SquareTerminal, remote: Cloud, run: Bot, browser: AppWindow }

export function iconOf(client: ClientView): LucideIcon {
  return ICONS[client.origin.kind]
}

/** One line on where a client's calls come from. */
export function Origin({ client: { origin } }: { client: ClientView }): ReactNode {
  const home = useApp((state) => state.app.home)
  switch (origin.kind) {
    case 'local':
    case 'browser':
      return <Path path={origin.program.script ?? origin.program.executable} truncate />
    case 'remote':
      return <Inert text={`Remote, through ${origin.via}`} truncate />
    case 'run':
      return <Inert text={`Agent run in ${shortenHome(origin.folder, home)}`} truncate />
  }
}

export function AccessBadge({ client }: { client: ClientView }): ReactNode {
  if (client.access === 'full') return <Badge tone="warning">Full access</Badge>
  return !client.network && <Badge>No network</Badge>
}

export function Presence({ client: { connected, lastSeenAt } }: { client: ClientView }): ReactNode {
  if (connected) return <Status tone="success">Connected</Status>
  return (
    <Status tone="neutral">
      {lastSeenAt === null ? (
        'Not connected'
      ) : (
        <>
          Seen <RelativeTime at={lastSeenAt} />
        </>
      )}
    </Status>
  )
}
