// In a client's card: the choice between the list of all hosted tools and a search for them.
import type { ReactNode } from 'react'
import type { ClientView } from '../../preload/contract/control.ts'
import { plural } from '../components/format.ts'
import { Switch } from '../components/toggles.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

export function SearchChoice({ client: { id, origin } }: { client: ClientView }): ReactNode {
  const isOn = useApp((state) => state.toolChoices.searching.includes(id))
  const count = useApp((state) => state.servers.reduce((sum, { toolCount }) => sum + toolCount, 0))
  if (origin.kind === 'browser' || (count === 0 && !isOn)) return null
  return (
    <div className="cluster">
      <span className="grow muted">
        Your servers have {plural(count, 'tool')}. With a search, the client lists two in their place.
      </span>
      <Switch
        label="Search for tools"
        checked={isOn}
        onChange={(on) => act('server.offerSearch', { clientId: id, on })}
      />
    </div>
  )
}
