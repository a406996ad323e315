// Says where the browser will go, before the user lets it.
import { ExternalLink } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ServerState } from '../../preload/contract/servers.ts'
import { Button } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Facts } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { act } from '../store/commands.ts'

export function SignIn({
  id,
  state,
}: {
  id: string
  state: ServerState & { kind: 'needs-sign-in' }
}): ReactNode {
  const { page, scope, hasLapsed, isInBrowser, problem } = state
  const rows: [string, ReactNode][] = [['Page', <Inert key="page" text={page} mono limit={500} />]]
  if (scope) rows.push(['Asks for', <Inert key="scope" text={scope} mono limit={500} />])
  return (
    <div className="stack">
      <p className="small">
        {hasLapsed && 'Your sign-in has lapsed. '}
        {isInBrowser ? 'Finish signing in at ' : 'Your browser will open at '}
        <strong>
          <Inert text={new URL(page).host} limit={300} />
        </strong>
        . The sign-in stays in the keychain, and works for every client that may use this server.
      </p>
      <Facts rows={rows} />
      {problem && (
        <div role="alert">
          <Callout tone="failure">
            <Inert text={problem} multiline />
          </Callout>
        </div>
      )}
      <div>
        <Button
          size="small"
          variant={isInBrowser ? undefined : 'primary'}
          icon={ExternalLink}
          onClick={() => act('server.signIn', { id, page })}
        >
          {isInBrowser ? 'Open the page again' : 'Sign in'}
        </Button>
      </div>
    </div>
  )
}
