// In a remote client's card: how it proves who it is.
import { type ReactNode, useState } from 'react'
import type { ClientView } from '../../preload/contract/control.ts'
import type { BearerView, SignInView } from '../../preload/contract/remote.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { Inert } from '../components/inert.tsx'
import { Facts } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { send, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { TokenDialog } from './bearer-tokens.tsx'

function BearerToken({ client, bearer }: { client: ClientView; bearer: BearerView }): ReactNode {
  const [isAsking, setAsking] = useState(false)
  const [token, setToken] = useState<string | null>(null)
  const rotating = useTask()
  const done = (): void => {
    setToken(null)
    setAsking(false)
  }
  const rotate = async (): Promise<void> =>
    setToken((await send('remote.rotateToken', { clientId: client.id })).token)
  return (
    <div className="cluster">
      <span className="grow muted">
        {bearer.issuedAt !== null ? (
          <>
            Its token was issued <RelativeTime at={bearer.issuedAt} />.
          </>
        ) : (
          'It has no token that works now. Rotate to get one.'
        )}
      </span>
      <Button size="small" onClick={() => setAsking(true)}>
        Rotate token…
      </Button>
      {isAsking && !token && (
        <Confirmation
          title="Rotate this token?"
          action="Rotate"
          onConfirm={() => rotating.run(rotate)}
          onClose={() => setAsking(false)}
        >
          The old token stops working at once. The client keeps its access, grants and jobs.
          {rotating.error && <Callout tone="failure">{rotating.error}</Callout>}
        </Confirmation>
      )}
      {token && <TokenDialog name={client.name} token={token} onClose={done} />}
    </div>
  )
}

function SignIn({ signIn }: { signIn: SignInView }): ReactNode {
  const { resource, redirectUri, refreshedAt, isSilent } = signIn
  const isQuickTunnel = useApp((state) => state.settings.http.tunnel === 'quick')
  const isStranded = useApp(({ remoteListener: listener, remotePublicUrl }) => {
    if (listener.kind !== 'listening') return false
    return ![remotePublicUrl, listener.url, listener.url.replace('127.0.0.1', 'localhost')].includes(resource)
  })
  return (
    <div className="stack">
      {isStranded && (
        <Callout tone="warning" title="Its address is no longer served">
          Its tokens work only at the address where it signed in. Go back to that address, or forget this
          client and connect it at the new one.
        </Callout>
      )}
      {isSilent && !isStranded && resource.startsWith('https:') && (
        <Callout title="It has signed in, and no call has followed">
          If the client says that it cannot connect, something in front of Drawbridge may be turning it away.
          At Cloudflare, “Block AI bots” does that.{' '}
          {isQuickTunnel
            ? 'A quick tunnel has no settings, so try a named tunnel or an address of your own.'
            : 'Turn it off for this hostname.'}
        </Callout>
      )}
      <Facts
        rows={[
          ['Signed in at', <Inert key="resource" text={resource} mono />],
          ['Returned to', <Inert key="redirect" text={redirectUri} mono />],
          ['Last refreshed', <RelativeTime key="time" at={refreshedAt} />],
        ]}
      />
    </div>
  )
}

export function Credentials({ client }: { client: ClientView }): ReactNode {
  const signIn = useApp((state) => state.remoteSignIns.find(({ clientId }) => clientId === client.id))
  const bearer = useApp((state) => state.remoteBearers.find(({ clientId }) => clientId === client.id))
  if (client.origin.kind !== 'remote') return null
  if (bearer) return <BearerToken client={client} bearer={bearer} />
  if (!signIn)
    return (
      <Callout tone="warning" title="Signed out">
        Its tokens cannot be read, as when the keychain is locked. Unlock it and restart Drawbridge, or forget
        this client and connect it again.
      </Callout>
    )
  return <SignIn signIn={signIn} />
}
