import { Import } from 'lucide-react'
import type { ReactNode } from 'react'
import type { CredentialOffer } from '../../preload/contract/credentials.ts'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { send, useQuery, useTask } from '../store/commands.ts'

export function Offers({ revision }: { revision: string }): ReactNode {
  const { value, error } = useQuery('credential.offers', undefined, revision)
  const { offers = [], problems = error ? [error] : [] } = value ?? {}
  if (offers.length + problems.length === 0) return null

  return (
    <Section
      title="Sign-ins that you already have"
      description="Once one is added, a client still asks before it uses it."
    >
      {problems.map((problem) => (
        <Callout key={problem} tone="warning">
          <Inert text={problem} />
        </Callout>
      ))}
      {offers.length > 0 && (
        <Card>
          <List label="Sign-ins that you already have">
            {offers.map((offer) => (
              <OfferRow key={offer.id} offer={offer} />
            ))}
          </List>
        </Card>
      )}
    </Section>
  )
}

function OfferRow({ offer: { id, source, hosts, how } }: { offer: CredentialOffer }): ReactNode {
  const { run, busy, error } = useTask()
  return (
    <Row
      icon={Import}
      title={
        <>
          <Inert text={hosts.join(', ')} limit={200} />
          <Badge>{source}</Badge>
        </>
      }
      detail={<Inert text={how} limit={300} />}
      actions={
        <Button size="small" disabled={busy} onClick={() => run(() => send('credential.adopt', { id }))}>
          Use this
        </Button>
      }
    >
      {error && (
        <div role="alert">
          <Callout tone="failure">
            <Inert text={error} multiline />
          </Callout>
        </div>
      )}
    </Row>
  )
}
