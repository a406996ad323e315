// What clients have changed in git's config and hooks, and agents in their own instructions, to accept or discard.
import { type ReactNode, useRef } from 'react'
import type { Held, HeldFileDiff } from '../../preload/contract/held.ts'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { Diff } from '../components/code.tsx'
import { plural } from '../components/format.ts'
import { Inert, Path } from '../components/inert.tsx'
import { Card, CardPart, List, Row, Section } from '../components/layout.tsx'
import { Callout, ErrorState } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { useArmed } from '../requests/arming.ts'
import { act, useQuery } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { StatusBadge } from './words.tsx'

export function HeldChanges(): ReactNode {
  const revision = useApp((state) => state.held?.revision)
  const { value: all = [], error, reload } = useQuery('held.list', {}, revision)
  if (error) return <ErrorState message={error} onRetry={reload} />
  if (all.length === 0) return null
  return (
    <Section
      title="Held changes"
      description="Changes to git's config and hooks, and to agents' instructions and skills. Your own programs do not see them until you accept, and nothing waits for your answer."
    >
      {all.map((held) => (
        <HeldCard key={held.key} held={held} onAnswered={reload} />
      ))}
    </Section>
  )
}

function HeldCard({ held, onAnswered }: { held: Held; onAnswered(): void }): ReactNode {
  const { id, client, project, at, files, problem, wasMoved, isOfAgent } = held
  const acceptButton = useRef<HTMLButtonElement>(null)
  const isArmed = useArmed(acceptButton, id)
  const answer = (name: 'held.accept' | 'held.discard'): void => void act(name, { id }).then(onAnswered)
  const warning = isOfAgent || files.some(({ runsProgram }) => runsProgram)
  return (
    <Card>
      <Row
        title={<Path path={project} />}
        detail={
          <>
            {plural(files.length, 'file')} from <Inert text={client} />, <RelativeTime at={at} />
          </>
        }
        actions={
          <>
            {/* The next card moves up under the pointer, where a double click would discard it too. */}
            <Button disabled={!isArmed} onClick={() => answer('held.discard')}>
              Discard
            </Button>
            <Button
              ref={acceptButton}
              disabled={!isArmed || problem !== null}
              onClick={() => answer('held.accept')}
            >
              Accept
            </Button>
          </>
        }
      />
      {(problem || warning || wasMoved) && (
        <CardPart>
          {problem && (
            <Callout tone="failure">
              <Inert text={problem} /> These changes can only be discarded.
            </Callout>
          )}
          {warning && (
            <Callout tone="warning">
              {isOfAgent
                ? 'If you accept, the agent follows this from now on, also outside the sandbox, and may run what it names.'
                : 'If you accept, your git runs this outside the sandbox, as you. Scripts that it names are not shown here, and the client may have written them.'}
            </Callout>
          )}
          {wasMoved && (
            <Callout tone="info">
              Some of this was moved out of files that appeared while the client's command was running. If you
              wrote it yourself, accept to put it back. Whatever you answer, the config and hooks as they were
              found stay in the git folder, with “set-aside” in their names.
            </Callout>
          )}
        </CardPart>
      )}
      <List label="Held files">
        {files.map((file) => (
          <HeldFile key={file.path} {...file} />
        ))}
      </List>
    </Card>
  )
}

function HeldFile({ path, status, note, diff, runsProgram }: HeldFileDiff): ReactNode {
  return (
    <Row
      title={<Inert text={path} mono />}
      detail={note}
      meta={
        <span className="cluster">
          {runsProgram && <Badge tone="warning">Can run a program</Badge>}
          <StatusBadge status={status} />
        </span>
      }
    >
      {diff && <Diff text={diff} maxHeight={480} />}
    </Row>
  )
}
