import { startAuthentication } from '@simplewebauthn/browser'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import type { RequestBody, RequestOnPhone } from '../../preload/contract/phones.ts'
import { Blocks } from '../components/blocks.tsx'
import { Button } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Card } from '../components/layout.tsx'
import { Countdown } from '../components/time.tsx'
import { useArmed } from '../requests/arming.ts'
import { useTask } from '../store/commands.ts'
import { call } from './api.ts'
import { Problem } from './problem.tsx'

const ONLY_AT_DESK = 'Only the desk can allow this request. Leave it if you want to answer it there.'
const ALLOWING_IS_OFF = 'Allowing is off for this phone. You can turn it on at your desk.'

export function RequestCard({
  request,
  mayAllow,
}: {
  request: RequestOnPhone
  mayAllow: boolean
}): ReactNode {
  const { id, hash, sentence, reason, lapsesAt, bodyDigest } = request
  const choices = mayAllow ? request.choices : []
  const [blocks, setBlocks] = useState<RequestBody | null>(null)
  const answers = useRef<HTMLDivElement>(null)
  const isArmed = useArmed(answers, `${id} ${blocks?.length} ${choices.length}`)
  const loading = useTask()
  const answering = useTask()
  const load = (): unknown => loading.run(async () => setBlocks(await call('request', { id, hash })))
  useEffect(() => void load(), [bodyDigest])

  async function allow(choice: string): Promise<void> {
    const answer = { id, hash, choice }
    const credential = await startAuthentication({ optionsJSON: await call('allow/options', answer) })
    await call('allow', { ...answer, credential })
  }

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
              The request lapses in <Countdown until={lapsesAt} />.
            </>
          )}
        </p>
        {blocks && <Blocks blocks={blocks} />}
        {loading.error && <Button onClick={load}>Load what it asks for</Button>}
        {choices.length === 0 && (
          <p className="small muted">{request.choices.length === 0 ? ONLY_AT_DESK : ALLOWING_IS_OFF}</p>
        )}
        {choices.map(({ id, label, hint, warning = '' }) => (
          <p key={id} className="small muted">
            {label}: <Inert text={hint} limit={hint.length} /> <Inert text={warning} />
          </p>
        ))}
        <div className="answers" ref={answers}>
          <Button disabled={answering.busy} onClick={() => answering.run(() => call('deny', { id, hash }))}>
            Deny
          </Button>
          {choices.map(({ id: choice, label }) => (
            <Button
              key={choice}
              variant="primary"
              disabled={!blocks || !isArmed || answering.busy}
              onClick={() => answering.run(() => allow(choice))}
            >
              {label}
            </Button>
          ))}
        </div>
        <Problem text={answering.error ?? loading.error} />
      </Card>
    </article>
  )
}
