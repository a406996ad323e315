import type { ReactNode } from 'react'
import type { ClientView } from '../../preload/contract/control.ts'
import { networkOf } from '../../preload/contract/network.ts'
import { Row } from '../components/layout.tsx'
import { Segmented, Switch } from '../components/toggles.tsx'
import { act } from '../store/commands.ts'

const REACHES = [
  { value: 'hosts', label: 'Hosts' },
  { value: 'open', label: 'Open' },
] as const

const DETAILS = {
  hosts:
    'Each connection of its confined commands is decided by host, and recorded. Child servers with an open network, and sites that it may use in your browser, are outside this. Turning this off stops its running commands.',
  open: 'The internet and local services, such as a database on localhost, are reachable, and nothing of that is recorded.',
  off: 'Its confined commands reach neither the internet nor local services.',
}

export function NetworkRow({ client }: { client: ClientView }): ReactNode {
  const { id } = client
  const full = client.access === 'full'
  const mode = networkOf(client)
  const narrowing = full ? 'Full access always includes them.' : 'Narrowing this stops its running commands.'
  return (
    <Row
      title="Network"
      detail={mode === 'open' ? `${DETAILS.open} ${narrowing}` : DETAILS[mode]}
      actions={
        <>
          {mode !== 'off' && (
            <Segmented
              label="Connections"
              value={mode}
              options={REACHES}
              disabled={full}
              onChange={(reach) => act('client.update', { id, byHost: reach === 'hosts' })}
            />
          )}
          <Switch
            label="Network"
            hideLabel
            checked={mode !== 'off'}
            disabled={full}
            onChange={(on) => act('client.update', { id, network: on })}
          />
        </>
      }
    />
  )
}
