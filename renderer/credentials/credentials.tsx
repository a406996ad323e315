import { LockKeyhole, Plus } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Button } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, List, PageHeader } from '../components/layout.tsx'
import { Callout, Empty } from '../components/states.tsx'
import { useApp } from '../store/state.ts'
import { CredentialDialog } from './credential-dialog.tsx'
import { CredentialRow } from './credential-row.tsx'
import { Offers } from './offers.tsx'

export default function Credentials(): ReactNode {
  const credentials = useApp((state) => state.credentials)
  const unserved = useApp((state) => state.clientsWithoutCredentials)
  const [adding, setAdding] = useState(false)

  return (
    <>
      <PageHeader
        title="Credentials"
        description="Tokens that clients can use but not read. A sandbox gets a placeholder, and Drawbridge puts in the value on the way to the credential's hosts."
        actions={
          <Button icon={Plus} onClick={() => setAdding(true)}>
            Add credential
          </Button>
        }
      />
      {credentials.length > 0 && unserved.length > 0 && (
        <Callout tone="warning">
          With the open network, <Inert text={unserved.join(', ')} limit={200} /> cannot use credentials. On
          the Clients page, have the network decided by host.
        </Callout>
      )}
      <Card>
        {credentials.length === 0 ? (
          <Empty icon={LockKeyhole} title="No credentials">
            Add one, and a confined client can push, call an API or install private packages.
          </Empty>
        ) : (
          <List label="Credentials">
            {credentials.map((credential) => (
              <CredentialRow key={credential.name} credential={credential} />
            ))}
          </List>
        )}
      </Card>
      <Offers revision={credentials.flatMap(({ hosts }) => hosts).join()} />
      {adding && <CredentialDialog onClose={() => setAdding(false)} />}
    </>
  )
}
