// One request: who wants what and why it asks, the exact command or diff, and the answers.
import './card.css'
import { type KeyboardEvent, type ReactNode, useCallback, useId, useRef, useState } from 'react'
import type { ChoiceId, Request } from '../../preload/contract/control.ts'
import { plainText } from '../../preload/visible-text.ts'
import { Blocks } from '../components/blocks.tsx'
import { Boundary } from '../components/boundary.tsx'
import { Button } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Countdown } from '../components/time.tsx'
import { Checkbox } from '../components/toggles.tsx'
import { formFor } from '../shell/slot.tsx'
import { act } from '../store/commands.ts'
import { useArmed } from './arming.ts'

function nameOf({ client, wants }: Request): string {
  return client
    ? `Request from ${plainText(client.name, 60)} to ${plainText(wants, 200)}`
    : `Request: ${plainText(wants, 200)}`
}

export function RequestCard({
  request,
  onKeyAnswer,
}: {
  request: Request
  onKeyAnswer(card: HTMLElement): void
}): ReactNode {
  const { id, hash, client, choices, lapsesAt } = request
  const hintId = useId()
  const card = useRef<HTMLElement>(null)
  const answers = useRef<HTMLDivElement>(null)
  const sending = useRef(false)
  const form = useRef<unknown>(undefined)
  const [ready, setReady] = useState(true)
  const [ticked, setTicked] = useState<readonly string[]>([])
  const armed = useArmed(answers, JSON.stringify([hash, choices])) && ready
  const Form = formFor(request.kind)

  const setForm = useCallback((value: unknown, isReady = true) => {
    form.current = value
    setReady(isReady)
  }, [])

  /** A button that is pressed with a key reports no clicks. */
  async function answer(choice: ChoiceId, clicks = 0): Promise<void> {
    if (sending.current) return
    sending.current = true
    if (clicks === 0) onKeyAnswer(card.current as HTMLElement)
    sending.current = await act('request.answer', { id, hash, choice, form: Form ? form.current : ticked })
  }

  function answerByKey(event: KeyboardEvent): void {
    if (event.target !== card.current || event.repeat || event.ctrlKey || event.metaKey || event.altKey)
      return
    const choice = choices[Number(event.key) - 1]
    if (event.key.toLowerCase() === 'd') void answer('deny')
    else if (choice && armed) void answer(choice.id)
  }

  return (
    <article
      ref={card}
      className="request"
      aria-label={nameOf(request)}
      tabIndex={-1}
      onKeyDown={answerByKey}
    >
      <div className="request-body">
        <div>
          <h3>
            {client && (
              <>
                <strong>
                  <Inert text={client.name} limit={80} />
                </strong>{' '}
                wants to{' '}
              </>
            )}
            <Inert text={request.wants} limit={300} />
          </h3>
          <p className="small muted">
            <Inert text={request.reason} />
          </p>
        </div>
        <Boundary>
          {Form ? <Form request={request} onChange={setForm} /> : <Blocks blocks={request.blocks} />}
        </Boundary>
      </div>
      <div className="request-answers" ref={answers}>
        <Button className="request-deny" data-key="D" onClick={(event) => answer('deny', event.detail)}>
          Deny
        </Button>
        <p>
          {lapsesAt === null ? (
            'Waits until you answer.'
          ) : (
            <>
              Lapses in <Countdown until={lapsesAt} />
            </>
          )}
        </p>
        {choices.map((choice, index) => (
          <div key={choice.id}>
            <Button
              disabled={!armed}
              data-key={index + 1}
              aria-describedby={`${hintId}-${choice.id}`}
              onClick={(event) => answer(choice.id, event.detail)}
            >
              {choice.label}
            </Button>
            <p id={`${hintId}-${choice.id}`}>
              <Inert text={choice.hint} limit={choice.hint.length} />
              {choice.warning && (
                <strong>
                  <Inert text={choice.warning} limit={300} />
                </strong>
              )}
            </p>
            {/* Choices that have extras share them, so they are shown once. */}
            {choice.extras && choice === choices.findLast(({ extras }) => extras) && (
              <fieldset className="request-extras" aria-label={`Hosts that come with ${choice.label}`}>
                {choice.extras.map((extra) => (
                  <div key={extra.id}>
                    <Checkbox
                      label={extra.label}
                      checked={ticked.includes(extra.id)}
                      onChange={(isOn) =>
                        setTicked([
                          ...ticked.filter((other) => other !== extra.id),
                          ...(isOn ? [extra.id] : []),
                        ])
                      }
                    />
                    <p className="small muted">
                      <Inert text={extra.detail} limit={extra.detail.length} />
                    </p>
                  </div>
                ))}
              </fieldset>
            )}
          </div>
        ))}
      </div>
    </article>
  )
}
