// Answers for all of one client's requests at once.
import { type ReactNode, useRef } from 'react'
import type { ChoiceId, Request } from '../../preload/contract/control.ts'
import { plainText } from '../../preload/visible-text.ts'
import { Button } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { act } from '../store/commands.ts'
import { useArmed } from './arming.ts'

/** A request that carries a warning, or gives more than one call, has to be read on its own. */
function isRoutine({ kind, blocks, choices }: Request): boolean {
  return (
    kind === 'call' &&
    choices.some((choice) => choice.id === 'once' && !choice.warning) &&
    blocks.every((block) => block.kind !== 'warning')
  )
}

function answerAll(requests: readonly Request[], choice: ChoiceId): void {
  for (const { id, hash } of requests) void act('request.answer', { id, hash, choice })
}

function Burst({ name, requests }: { name: string; requests: readonly Request[] }): ReactNode {
  const row = useRef<HTMLFieldSetElement>(null)
  const routine = requests.filter(isRoutine)
  const armed = useArmed(row, routine.map(({ id, hash }) => id + hash).join())
  return (
    <fieldset className="burst" ref={row} aria-label={`All from ${plainText(name, 60)}`}>
      <strong className="grow">
        <Inert text={name} limit={80} truncate />
      </strong>
      <Button size="small" onClick={() => answerAll(requests, 'deny')}>
        Refuse all {requests.length}
      </Button>
      {routine.length > 1 && (
        <Button size="small" disabled={!armed} onClick={() => answerAll(routine, 'once')}>
          {routine.length === requests.length
            ? `Allow these ${routine.length}`
            : `Allow ${routine.length} without warnings`}
        </Button>
      )}
    </fieldset>
  )
}

export function Bursts({ requests }: { requests: readonly Request[] }): ReactNode {
  const byClient = Map.groupBy(requests, (request) => request.client?.id)
  return (
    <div className="bursts">
      {[...byClient].map(
        ([clientId, own]) =>
          own.length > 1 &&
          own[0]?.client && <Burst key={clientId} name={own[0].client.name} requests={own} />,
      )}
    </div>
  )
}
