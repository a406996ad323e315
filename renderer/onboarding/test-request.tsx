// "Send a test request", with a word at each stage on what is happening and what to press.
import { Send } from 'lucide-react'
import { type ReactNode, useEffect, useRef } from 'react'
import type { TestRequest } from '../../preload/contract/onboarding.ts'
import { Button } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { act } from '../store/commands.ts'
import { navigate } from '../store/route.ts'
import { useApp } from '../store/state.ts'
import styles from './onboarding.module.css'

function Narration({ test }: { test: TestRequest }): ReactNode {
  switch (test.stage) {
    case 'idle':
      return null
    case 'connecting':
      return <Callout title="Connecting…" />
    case 'pairing':
      return (
        <Callout tone="info" title="First, let the test client in">
          Every new client waits for you once. This one is Drawbridge itself. Press <strong>Pair</strong>{' '}
          under “Waiting for you”.
        </Callout>
      )
    case 'asking':
      return (
        <Callout tone="info" title="Now it wants to run a command">
          You see exactly what would run, and nothing runs until you answer. This one prints a greeting. Press{' '}
          <strong>Allow once</strong>.
        </Callout>
      )
    case 'running':
      return <Callout title="Sending your answer…" />
    case 'denied':
      return (
        <Callout title="You said no, so nothing ran">
          That is all it takes to stop a client. Send another to see the other answer.
        </Callout>
      )
    case 'failed':
      return (
        <Callout tone="warning" title="The test did not get through">
          <Inert text={test.message} multiline />
        </Callout>
      )
    case 'done':
      return (
        <Callout
          tone="success"
          title={test.wasAsked ? 'It works: you approved a call, and it ran' : 'It works: the call ran'}
          actions={
            <Button size="small" onClick={() => navigate('audit')}>
              See its record
            </Button>
          }
        >
          <p>
            <Inert text={test.output} mono />
          </p>
          {!test.wasAsked && 'It did not have to ask, because Strict approvals is off. '}
          The test client is forgotten again, and keeps no access.
        </Callout>
      )
  }
}

export function TestRequestPanel({ isNext = false }: { isNext?: boolean }): ReactNode {
  const test = useApp((state) => state.testRequest)
  const obstacle = useApp(({ disabled, settings }) => {
    if (disabled) return 'Drawbridge is disabled.'
    return settings.allowlist.folders.length === 0 ? 'Choose a folder first.' : null
  })
  const isUnderWay = ['connecting', 'pairing', 'asking', 'running'].includes(test.stage)
  const panel = useRef<HTMLDivElement>(null)
  const shownStage = useRef(test.stage)
  // A request narrows the page, which can push these words below its edge.
  useEffect(() => {
    if (shownStage.current !== test.stage) panel.current?.scrollIntoView({ block: 'nearest' })
    shownStage.current = test.stage
  }, [test.stage])
  return (
    <div className={`stack ${styles.test}`} ref={panel}>
      <div className="cluster">
        <Button
          icon={isUnderWay ? undefined : Send}
          variant={isNext && !isUnderWay ? 'primary' : 'secondary'}
          disabled={!isUnderWay && obstacle !== null}
          onClick={() => act(isUnderWay ? 'testRequest.cancel' : 'testRequest.send')}
        >
          {isUnderWay ? 'Cancel the test' : 'Send a test request'}
        </Button>
        {obstacle && <span className="small muted">{obstacle}</span>}
      </div>
      <div role="status" hidden={test.stage === 'idle'}>
        <Narration test={test} />
      </div>
    </div>
  )
}
