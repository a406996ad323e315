import { startAuthentication } from '@simplewebauthn/browser'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import type { RequestBody, RequestOnPhone } from '../../preload/contract/phones.ts'
import { Blocks } from '../components/blocks.tsx'
import { Button } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Card } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { Countdown } from '../components/time.tsx'
import { useArmed } from '../requests/arming.ts'
import { useTask } from '../store/commands.ts'
import { call } from './api.ts'
import { Problem } from './problem.tsx'

export function RequestCard({
  request,
  mayAllow,
}: {
  request: RequestOnPhone
  mayAllow: boolean
}): ReactNode {
  const { id, hash, sentence, reason, lapsesAt, allows } = request
  const [blocks, setBlocks] = useState<RequestBody | null>(null)
  const answers = useRef<HTMLDivElement>(null)
  const isArmed = useArmed(answers, `${id} ${blocks !== null} ${allows?.hint}`)
  const loading = useTask()
  const answering = useTask()
  const load = (): unknown => loading.run(async () => setBlocks(await call('request', { id, hash })))
  useEffect(() => void load(), [])

  async function allow(): Promise<void> {
    const answer = { id, hash, choice: 'once' }
    const credential = await startAuthentication({ optionsJSON: await call('allow/options', answer) })
    await call('allow', { ...answer, credential })
  }

  const whyNot = allows
    ? 'Allowing is off for this phone. You can turn it on at your desk.'
    : 'Only the desk can allow this request.'
  const offer = mayAllow ? allows : null
  return (
    <article aria-label="Request">
      <Card padded>
        <h2>
          <Inert text={sentence} />
        </h2>
        <p className="small muted">
          <Inert text={reason} />{' '}
          {lapsesAt !== null && (
            <>
              It lapses in <Countdown until={lapsesAt} />.
            </>
          )}
        </p>
        {blocks && <Blocks blocks={blocks} />}
        {loading.error && <Button onClick={load}>Load what it asks for</Button>}
        {offer?.warning && (
          <Callout tone="warning">
            <Inert text={offer.warning} />
          </Callout>
        )}
        <p className="small muted">
          <Inert text={offer ? `Allow once: ${offer.hint}` : whyNot} />
        </p>
        <div className="answers" ref={answers}>
          <Button disabled={answering.busy} onClick={() => answering.run(() => call('deny', { id, hash }))}>
            Deny
          </Button>
          {offer && (
            <Button
              variant="primary"
              disabled={!blocks || !isArmed || answering.busy}
              onClick={() => answering.run(allow)}
            >
              Allow once
            </Button>
          )}
        </div>
        <Problem text={answering.error ?? loading.error} />
      </Card>
    </article>
  )
}
