import { KeyRound } from 'lucide-react'
import type { ReactNode } from 'react'
import type { StoredSecretView } from '../../preload/contract/servers.ts'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { Inert, Path } from '../components/inert.tsx'
import { Row } from '../components/layout.tsx'
import { act } from '../store/commands.ts'

export function SecretRow({ secret }: { secret: StoredSecretView }): ReactNode {
  const { id, name, server, workspace, isInUse } = secret
  return (
    <Row
      icon={KeyRound}
      title={<Inert text={name} mono />}
      detail={
        <>
          For <Inert text={server} limit={100} /> of {workspace ? <Path path={workspace} /> : 'settings.json'}
        </>
      }
      meta={!isInUse && <Badge>Not in use</Badge>}
      actions={
        <Button size="small" onClick={() => act('server.forgetSecret', { id, name })}>
          Forget
        </Button>
      }
    />
  )
}
