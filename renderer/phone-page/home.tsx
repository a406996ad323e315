// What a signed-in phone shows: the waiting requests and the kill switch.
import { type ReactNode, useEffect, useState } from 'react'
import type { PhonePageState } from '../../preload/contract/phones.ts'
import { Button } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Card } from '../components/layout.tsx'
import { Callout, Empty, Loading } from '../components/states.tsx'
import { useTask } from '../store/commands.ts'
import { call, Unreachable } from './api.ts'
import { Notifications } from './notifications.tsx'
import { Problem } from './problem.tsx'
import { RequestCard } from './request-card.tsx'

const RETRY_MS = 3000
/** Main answers within 25 seconds, but a connection that died while the phone slept never does. */
const GIVE_UP_MS = 35_000

function usePageState(): { state: PhonePageState | null; problem: string | null } {
  const [state, setState] = useState<PhonePageState | null>(null)
  const [problem, setProblem] = useState<string | null>(null)
  useEffect(() => {
    let current: AbortController | undefined
    async function follow(): Promise<void> {
      current?.abort()
      current = new AbortController()
      const { signal } = current
      for (let revision: string | undefined; !signal.aborted; ) {
        try {
          const patience = AbortSignal.any([signal, AbortSignal.timeout(GIVE_UP_MS)])
          const next: PhonePageState = await call('state', { revision }, patience)
          revision = next.revision
          setState(next)
          setProblem(null)
        } catch (error) {
          if (signal.aborted) return
          revision = undefined
          setProblem((error as Error).message)
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
        }
      }
    }
    const followIfVisible = (): unknown => document.hidden || follow()
    void follow()
    document.addEventListener('visibilitychange', followIfVisible)
    return () => {
      current?.abort()
      document.removeEventListener('visibilitychange', followIfVisible)
    }
  }, [])
  return { state, problem }
}

function KillSwitch(): ReactNode {
  const [isAsking, setAsking] = useState(false)
  const disabling = useTask()
  const disable = (): Promise<unknown> =>
    call('disable').catch((error) => {
      if (!(error instanceof Unreachable)) throw error
      throw new Error(
        'No confirmation came. Disabling closes the tunnel, so it may have worked. If notifications are on, one will say so.',
      )
    })
  if (!isAsking)
    return (
      <Button variant="danger" onClick={() => setAsking(true)}>
        Disable everything
      </Button>
    )
  return (
    <Card padded>
      <p>This ends every job, run, grant and request. You can enable Drawbridge again only at your desk.</p>
      <div className="answers">
        <Button onClick={() => setAsking(false)}>Cancel</Button>
        <Button variant="danger" disabled={disabling.busy} onClick={() => disabling.run(disable)}>
          Disable now
        </Button>
      </div>
      <Problem text={disabling.error} />
    </Card>
  )
}

export function Home(): ReactNode {
  const { state, problem } = usePageState()
  if (!state) return problem ? <Problem text={problem} /> : <Loading />
  if (state.isDisabled)
    return (
      <Callout tone="failure" title="Drawbridge is disabled">
        You can enable it again only at your desk.
      </Callout>
    )
  return (
    <>
      <Problem text={problem} />
      {!problem && state.requests.length === 0 && (
        <Card>
          <Empty title="Nothing is waiting" />
        </Card>
      )}
      {state.requests.map((request) => (
        <RequestCard key={request.id} request={request} mayAllow={state.mayAllow} />
      ))}
      <Notifications pushKey={state.pushKey} pushEndpoint={state.pushEndpoint} />
      <Problem text={state.pushProblem} />
      <KillSwitch />
      <p className="small muted">
        Paired as <Inert text={state.name} />.
      </p>
    </>
  )
}
