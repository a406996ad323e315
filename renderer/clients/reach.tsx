// A client's access and network, with what each setting lets its commands reach.
import { type ReactNode, useState } from 'react'
import type { ClientView } from '../../preload/contract/control.ts'
import { networkOf } from '../../preload/contract/network.ts'
import { Confirmation } from '../components/dialog.tsx'
import { Inert } from '../components/inert.tsx'
import { Row } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { Segmented } from '../components/toggles.tsx'
import { act } from '../store/commands.ts'
import { NetworkRow } from './network-row.tsx'

const LEVELS = [
  { value: 'confined', label: 'Confined' },
  { value: 'full', label: 'Full access' },
] as const

const FULL_ACCESS =
  'Its commands can do whatever you can: read your keys and passwords, change any file, and alter Drawbridge itself. With Strict off, they run without asking.'

const RUN_NETWORK = {
  hosts: 'Its own connections are decided by host.',
  open: 'Its own tools can reach the internet.',
  off: 'It was started without the internet.',
}

export function Reach({ client }: { client: ClientView }): ReactNode {
  const [widening, setWidening] = useState(false)
  const { id } = client
  const full = client.access === 'full'
  if (client.origin.kind === 'run') {
    return (
      <Row
        title="Access"
        detail={`A run is always confined to its folder. ${RUN_NETWORK[networkOf(client)]} The commands that it asks Drawbridge to run have no network.`}
      />
    )
  }
  return (
    <>
      <Row
        title="Access"
        detail={
          full
            ? 'Commands run outside the sandbox.'
            : 'Commands see the allowed folders and your toolchains. The rest of your home folder is hidden.'
        }
        actions={
          <Segmented
            label="Access"
            value={client.access}
            options={LEVELS}
            onChange={(access) =>
              access === 'full' ? setWidening(true) : act('client.update', { id, access })
            }
          />
        }
      >
        {full && <Callout tone="warning">{FULL_ACCESS}</Callout>}
      </Row>
      <NetworkRow client={client} />
      {widening && (
        <Confirmation
          title={
            <>
              Give <Inert text={client.name} limit={80} /> full access?
            </>
          }
          action="Give full access"
          onConfirm={() => act('client.update', { id, access: 'full' })}
          onClose={() => setWidening(false)}
        >
          <Callout tone="warning">{FULL_ACCESS}</Callout>
          <p>
            A confined client can already ask to run one command unconfined, such as <code>git push</code>,
            and you allow that with one click.
          </p>
        </Confirmation>
      )}
    </>
  )
}
