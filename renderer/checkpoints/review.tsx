// The work in one project, and the ways to take it back.
import { CircleCheck, RefreshCw } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { ChangeRow, Review, Scope, Undone, UndoOrder } from '../../preload/contract/timeline.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { TextField } from '../components/fields.tsx'
import { plural } from '../components/format.ts'
import { Inert, Path } from '../components/inert.tsx'
import { Card, Section } from '../components/layout.tsx'
import { Callout, Empty, ErrorState, Loading } from '../components/states.tsx'
import { Segmented } from '../components/toggles.tsx'
import { send, useQuery, useTask } from '../store/commands.ts'
import { ChangeGroup, type RowActions } from './change-group.tsx'
import { LeftOutList } from './left-out.tsx'
import { Steps } from './steps.tsx'
import { IsUndoing, UndoButton } from './undo-button.tsx'

const FILTER_FROM = 25
const AUTHORS = ['client', 'unknown', 'user']
const LAYOUTS = [
  { value: 'unified', label: 'Unified' },
  { value: 'sides', label: 'Side by side' },
] as const

type Narrowing = Pick<Scope, 'step' | 'after'>

interface Props {
  work: Pick<Scope, 'folder' | 'checkpoint'>
  revision: number
  /** The top of the page, which needs the id of the newest step that is shown. */
  header(newestStep: number | undefined): ReactNode
}

export function ReviewOf({ work, revision, header }: Props): ReactNode {
  const [narrowing, narrow] = useState<Narrowing>({})
  const scope = { ...work, ...narrowing }
  const { value: review, error, reload } = useQuery('timeline.review', scope, revision)
  const task = useTask()
  const [undone, setUndone] = useState<(Undone & { isRedo: boolean }) | null>(null)

  function undo(order: UndoOrder, isRedo = false): void {
    setUndone(null)
    void task.run(async () => setUndone({ ...(await send('timeline.undo', order)), isRedo }))
  }

  return (
    <IsUndoing value={task.busy}>
      {header(work.checkpoint ? undefined : review?.steps[0]?.id)}
      {error && <ErrorState message={error} onRetry={reload} />}
      {!error && !review && <Loading label="Looking at the folder…" />}
      {review?.hasLostSteps && (
        <Callout tone="warning">
          The oldest steps were deleted to make room, so their changes are not listed.
        </Callout>
      )}
      {review && (
        <Changes key={JSON.stringify(review.scope)} {...{ review, reload, undo }} onWiden={() => narrow({})}>
          {task.busy && <Loading label="Undoing…" />}
          {task.error && <ErrorState title="The undo failed" message={task.error} />}
          {undone && <Outcome {...undone} onRedo={(order) => undo(order, true)} />}
          {!work.checkpoint && <Steps steps={review.steps} onNarrow={narrow} />}
        </Changes>
      )}
      {review && <LeftOutList review={review} />}
    </IsUndoing>
  )
}

function Outcome({
  count,
  redo,
  problems,
  problemCount,
  isRedo,
  onRedo,
}: Undone & { isRedo: boolean; onRedo(order: UndoOrder): void }): ReactNode {
  const done = `${isRedo ? 'Brought back' : 'Undid'} ${plural(count, 'change')}`
  return (
    <div role="status" ref={reveal}>
      <Callout
        tone={problemCount > 0 ? 'warning' : 'success'}
        title={problemCount > 0 ? `${done}, and left ${problemCount}` : done}
        actions={redo && !isRedo && <UndoButton onUndo={() => onRedo(redo)}>Bring them back</UndoButton>}
      >
        {problems.length > 0 && <Inert text={problems.join('\n')} multiline limit={10_000} />}
      </Callout>
    </div>
  )
}

/** A refusal far above the row that was clicked would go unseen. */
function reveal(outcome: HTMLElement | null): void {
  if (outcome?.querySelector('[data-tone="warning"]')) outcome.scrollIntoView({ block: 'nearest' })
}

interface ChangesProps {
  review: Review
  reload(): void
  undo(order: UndoOrder): void
  onWiden(): void
  children: ReactNode
}

function Changes({ review, reload, undo, onWiden, children }: ChangesProps): ReactNode {
  const { scope, groups, rowCount } = review
  const [filter, setFilter] = useState('')
  const [layout, setLayout] = useState<'unified' | 'sides'>('unified')
  const [choices, setChoices] = useState<ReadonlyMap<string, boolean>>(new Map())
  // The order is fixed when the question opens, so that a row which arrives later is no part of the answer.
  const [asking, ask] = useState<{ title: string; rows: readonly ChangeRow[]; order: UndoOrder } | null>(null)

  const rows = review.rows.filter(({ path }) => path.toLowerCase().includes(filter.toLowerCase()))
  const ofClients = new Set(groups.filter(({ author }) => author === 'client').map(({ id }) => id))
  const orderOf = (chosen: readonly ChangeRow[], more = {}): UndoOrder => ({
    ...{ scope, ...more },
    rows: chosen.map(({ key, path, seen }) => ({ key, path, seen })),
  })
  const actions: RowActions = {
    isSideBySide: layout === 'sides',
    isTicked: ({ key, group }) => choices.get(key) ?? (ofClients.has(group) || scope.step !== undefined),
    tick: (some, is) => setChoices(new Map([...choices, ...some.map(({ key }) => [key, is] as const)])),
    undo: (chosen, more) => undo(orderOf(chosen, more)),
    confirm: (title, chosen, more) => ask({ title, rows: chosen, order: orderOf(chosen, more) }),
  }
  const ticked = rows.filter(actions.isTicked)
  const [label, range] = wordsFor(review)
  const notOfClients = asking?.rows.filter(({ group }) => !ofClients.has(group)).length ?? 0

  return (
    <>
      <Section
        title={<Path path={scope.folder} />}
        description={<Inert text={`${plural(rowCount, 'change')} ${range}`} />}
        actions={
          <>
            <Button icon={RefreshCw} onClick={reload}>
              Refresh
            </Button>
            <Button
              variant="primary"
              disabled={ticked.length === 0}
              onClick={() => actions.confirm(`${label}?`, ticked)}
            >
              {label}
            </Button>
          </>
        }
      >
        {(scope.step ?? scope.after) !== undefined && (
          <Callout
            tone="info"
            actions={
              <Button size="small" onClick={onWiden}>
                Show all work
              </Button>
            }
          >
            Only a part of the work is listed under Files.
          </Callout>
        )}
      </Section>
      {children}
      <Section
        title="Files"
        actions={
          <Segmented label="Layout of the diff" value={layout} options={LAYOUTS} onChange={setLayout} />
        }
      >
        {(rowCount > FILTER_FROM || filter) && (
          <TextField label="Filter by path" value={filter} onChange={setFilter} />
        )}
        {rowCount > review.rows.length && (
          <Callout tone="warning">
            Only {plural(review.rows.length, 'change')} are listed. The rest appear once these are undone.
          </Callout>
        )}
        {rows.length === 0 && (
          <Card>
            <Empty
              icon={CircleCheck}
              title={filter ? 'No changed file matches' : 'No change is left to undo'}
            />
          </Card>
        )}
        {groups
          .toSorted((a, b) => AUTHORS.indexOf(a.author) - AUTHORS.indexOf(b.author))
          .map((group) => {
            const own = rows.filter((row) => row.group === group.id)
            return own.length > 0 && <ChangeGroup key={group.id} {...{ group, actions }} rows={own} />
          })}
      </Section>
      {asking && (
        <Confirmation
          title={asking.title}
          action="Undo changes"
          onClose={() => ask(null)}
          onConfirm={async () => {
            undo(asking.order)
            return true
          }}
        >
          <p>
            This takes back {plural(asking.rows.length, 'change')} in <Path path={scope.folder} />.{' '}
            {asking.order.overwrites
              ? 'What was written in the file since is replaced too.'
              : 'Other changes stay, also within the same files.'}{' '}
            What it replaces is kept, so you can undo the undo.
          </p>
          {notOfClients > 0 && (
            <Callout tone="warning">
              {notOfClients.toLocaleString('en')} of them may be your own work.
            </Callout>
          )}
        </Confirmation>
      )}
    </>
  )
}

/** The main button's label, and the end of a sentence on which changes are listed. */
function wordsFor({ scope, steps }: Review): [label: string, range: string] {
  const title = steps.find(({ id }) => id === (scope.step ?? scope.after))?.title.slice(0, 80)
  if (scope.checkpoint) return ['Undo the ticked changes', 'since this checkpoint of an earlier version']
  if (scope.step !== undefined) return ['Undo this step', `of the step “${title}”`]
  if (scope.after !== undefined) return ['Undo the later changes', `after the step “${title}”`]
  return ["Undo the client's changes", 'since your last review']
}
