import { FileDiff } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Checkpoint, Project, Scope } from '../../preload/contract/timeline.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { plural } from '../components/format.ts'
import { Inert, Path } from '../components/inert.tsx'
import { Card, List, PageHeader, Row, Section } from '../components/layout.tsx'
import { Callout, Empty } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { act, useQuery } from '../store/commands.ts'
import { useRoute } from '../store/route.ts'
import { useApp } from '../store/state.ts'
import { HeldChanges } from './held.tsx'
import { LastingActs } from './lasting.tsx'
import { ReviewOf } from './review.tsx'

type Work = Pick<Scope, 'folder' | 'checkpoint'>

export default function Changes(): ReactNode {
  const { revision, taking, projects } = useApp((state) => state.timeline)
  const { value: acts = [] } = useQuery('timeline.lasting', {}, revision)
  const { value: checkpoints = [] } = useQuery('checkpoints.list', {}, revision)
  const wanted = useRoute((route) => route.params.folder)
  const [chosen, choose] = useState<Work>()
  const unreviewed = projects.filter((project) => project.unreviewed > 0)
  const isThere = ({ folder, checkpoint }: Work): boolean =>
    checkpoint
      ? checkpoints.some(({ id }) => id === checkpoint)
      : unreviewed.some((each) => each.folder === folder)
  const first = unreviewed.find(({ folder }) => `${wanted}/`.startsWith(`${folder}/`)) ?? unreviewed[0]
  const work = chosen && isThere(chosen) ? chosen : first && { folder: first.folder }
  // Work that arrives later must not take the place of the project under the user's pointer.
  if (work !== chosen) choose(work)

  function header(step: number | undefined): ReactNode {
    const shown = { work: work && step ? { folder: work.folder, step } : null, act: acts[0]?.id ?? 0 }
    return (
      <>
        <PageHeader
          title="Changes"
          description="What clients did, who changed each file, and the way back."
          actions={
            // The next project takes this one's place, and a double click would mark that unseen.
            <Button
              disabled={!shown.work && !shown.act}
              onClick={({ detail }) => detail <= 1 && act('timeline.markReviewed', shown)}
            >
              Mark as reviewed
            </Button>
          }
        />
        <LastingActs acts={acts} />
        <HeldChanges />
        {taking.map((folder) => (
          <Callout key={folder} tone="info">
            Taking a checkpoint of <Path path={folder} />…
          </Callout>
        ))}
        <OtherWork
          projects={unreviewed.filter(({ folder }) => folder !== work?.folder || work.checkpoint)}
          onChoose={choose}
        />
      </>
    )
  }

  return (
    <>
      {work ? (
        <ReviewOf key={work.checkpoint ?? work.folder} {...{ work, revision, header }} />
      ) : (
        <>
          {header(undefined)}
          <Card>
            <Empty icon={FileDiff} title="No file changes to review">
              When a client changes files in an allowed folder, each step is listed here.
            </Empty>
          </Card>
        </>
      )}
      <Earlier
        projects={projects.filter((each) => each.hasReviewed)}
        checkpoints={checkpoints}
        onChoose={choose}
      />
    </>
  )
}

function OtherWork({ projects, onChoose }: { projects: Project[]; onChoose(work: Work): void }): ReactNode {
  if (projects.length === 0) return null
  return (
    <Section title="Also unreviewed">
      <Card>
        <List label="Also unreviewed">
          {projects.map(({ folder, unreviewed, at }) => (
            <Row
              key={folder}
              title={<Path path={folder} />}
              detail={plural(unreviewed, 'step')}
              meta={<RelativeTime at={at} />}
              actions={
                <Button size="small" onClick={() => onChoose({ folder })}>
                  Review
                </Button>
              }
            />
          ))}
        </List>
      </Card>
    </Section>
  )
}

const CAUSES: Record<Checkpoint['cause'], string> = {
  grant: 'before the grant to',
  run: 'before the run of',
  restore: 'before a restore',
}

interface EarlierProps {
  projects: Project[]
  checkpoints: Checkpoint[]
  onChoose(work: Work): void
}

function Earlier({ projects, checkpoints, onChoose }: EarlierProps): ReactNode {
  const [doomed, doom] = useState<Work | null>(null)
  const all = [
    ...projects.map(({ folder, at }) => ({ work: { folder } as Work, at, what: 'Reviewed steps' })),
    ...checkpoints.map(({ id, folder, at, cause, client }) => ({
      work: { folder, checkpoint: id },
      at,
      what: `A checkpoint of an earlier version, ${CAUSES[cause]} ${client}`,
    })),
  ]
  if (all.length === 0) return null
  async function open(work: Work): Promise<void> {
    if (!work.checkpoint) await act('timeline.reopen', { folder: work.folder })
    onChoose(work)
    document.querySelector('h1')?.scrollIntoView()
  }
  const erase = ({ folder, checkpoint }: Work): Promise<boolean> =>
    checkpoint ? act('checkpoints.delete', { id: checkpoint }) : act('timeline.delete', { folder })
  return (
    <Section title="Earlier work" description="It is kept for 14 days, as far as there is room.">
      <Card>
        <List label="Earlier work">
          {all.map(({ work, at, what }) => (
            <Row
              key={work.checkpoint ?? work.folder}
              title={<Path path={work.folder} />}
              detail={<Inert text={what} />}
              meta={<RelativeTime at={at} />}
              actions={
                <>
                  <Button size="small" onClick={() => open(work)}>
                    Open
                  </Button>
                  <Button size="small" variant="ghost" onClick={() => doom(work)}>
                    Delete
                  </Button>
                </>
              }
            />
          ))}
        </List>
      </Card>
      {doomed && (
        <Confirmation
          title="Delete these copies?"
          action="Delete copies"
          onClose={() => doom(null)}
          onConfirm={() => erase(doomed)}
        >
          <p>
            <Path path={doomed.folder} /> stays as it is.{' '}
            {doomed.checkpoint
              ? 'It can no longer be restored to this checkpoint.'
              : 'None of its steps can be undone any more, not even the unreviewed ones.'}
          </p>
        </Confirmation>
      )}
    </Section>
  )
}
