// An installation from before hosts keeps its open network until the user takes this offer.
import { type ReactNode, useState } from 'react'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { Callout } from '../components/states.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

export function SwitchOffer({ canBePutOff = false }: { canBePutOff?: boolean }): ReactNode {
  const { byHost, isOfferDismissed } = useApp((state) => state.network)
  const [isConfirming, setConfirming] = useState(false)
  if (byHost || (canBePutOff && isOfferDismissed)) return null
  return (
    <>
      <Callout
        tone="info"
        title="Drawbridge can decide the network by host"
        actions={
          <>
            <Button size="small" onClick={() => setConfirming(true)}>
              Switch to hosts…
            </Button>
            {canBePutOff && (
              <Button size="small" variant="ghost" onClick={() => act('network.dismissOffer')}>
                Not now
              </Button>
            )}
          </>
        }
      >
        With an open network, a client can send what it reads anywhere and use every local service. New
        clients and runs stay open until you switch.
      </Callout>
      {isConfirming && (
        <Confirmation
          title="Decide the network by host?"
          action="Switch to hosts"
          onConfirm={() => act('network.switchToHosts')}
          onClose={() => setConfirming(false)}
        >
          <p>
            Each host that a confined command connects to is then recorded. A local service asks first, and
            under Strict so does any host that you have not allowed.
          </p>
          <p>
            This applies to your clients and to new clients and runs, and stops what those clients are running
            now. You can set a client back to Open on the Clients page.
          </p>
        </Confirmation>
      )}
    </>
  )
}
