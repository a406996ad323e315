// The first-run guide: three steps at the top of Overview, each ticked by what is really in place.
import { Check } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button } from '../components/button.tsx'
import { Card, Section } from '../components/layout.tsx'
import { HostGroups } from '../network/host-groups.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { AppList, useApps } from './app-list.tsx'
import { ChosenFolders, FolderForm } from './folder-step.tsx'
import styles from './onboarding.module.css'
import { RunCommand } from './run-command.tsx'
import { TestRequestPanel } from './test-request.tsx'

interface StepProps {
  number: number
  title: string
  hint: string
  isDone: boolean
  isNext: boolean
  children: ReactNode
}

function Step({ number, title, hint, isDone, isNext, children }: StepProps): ReactNode {
  return (
    <li className={styles.step} data-done={isDone || undefined} aria-current={isNext ? 'step' : undefined}>
      <span className={styles.marker}>{isDone ? <Check role="img" aria-label="Done" /> : number}</span>
      <div className={styles.body}>
        <div>
          <h3>{title}</h3>
          {!isDone && <p className="small muted">{hint}</p>}
        </div>
        {children}
      </div>
    </li>
  )
}

function Steps(): ReactNode {
  const apps = useApps()
  const folders = useApp(({ allowlist }) =>
    allowlist.flatMap(({ entry }) => (entry.list === 'folders' ? [entry.value] : [])),
  )
  const hasTested = useApp(({ guide }) => guide.hasTested)
  const isByHost = useApp(({ network }) => network.byHost)
  const hasPaired = useApp(({ clients }) => clients.some(({ name }) => !name.startsWith('Drawbridge test')))
  const hasRun = useApp(({ terminalRuns }) => terminalRuns.length > 0)
  const hasClient = hasPaired || hasRun || (apps.value ?? []).some(({ state }) => state === 'configured')
  const done = [folders.length > 0, hasClient, hasTested]
  const next = done.indexOf(false)
  const isFinished = next === -1
  const step = (index: number): Pick<StepProps, 'number' | 'isDone' | 'isNext'> => ({
    number: index + 1,
    isDone: done[index] === true,
    isNext: index === next,
  })

  return (
    <Section
      title={isFinished ? 'You are all set' : 'Get started'}
      description={
        isFinished
          ? 'Ask your client to “use Drawbridge to list my project”. You can connect more on the Clients page.'
          : 'Three steps to your first approved call.'
      }
      actions={
        <Button
          size="small"
          variant={isFinished ? 'primary' : 'ghost'}
          onClick={() => act('guide.show', { on: false })}
        >
          {isFinished ? 'Close the guide' : 'Skip the guide'}
        </Button>
      }
    >
      <Card>
        <ol className={styles.steps}>
          <Step
            {...step(0)}
            title="Choose a folder"
            hint="A project that clients may read and change. Through Drawbridge, they must ask for any other."
          >
            {folders.length > 0 ? <ChosenFolders paths={folders} /> : <FolderForm />}
            {folders.length > 0 && isByHost && (
              <div className="stack">
                <p className="small muted">Commands may connect to these without asking, if you tick them:</p>
                <HostGroups />
              </div>
            )}
          </Step>
          <Step
            {...step(1)}
            title="Connect a client"
            hint="You see the change to its config first, and can undo it. For any other client, see the end of this page."
          >
            <div className="stack">
              <p className="small muted">
                An agent in your terminal, such as Claude Code, Codex, opencode or Gemini CLI, needs no
                set-up. Start it like this in your project’s folder, and its own tools are covered too:
              </p>
              <RunCommand program="claude" />
            </div>
            <AppList apps={apps} />
          </Step>
          <Step
            {...step(2)}
            title="Try it"
            hint="A built-in client makes a real, harmless call, so that you see what being asked is like."
          >
            <TestRequestPanel isNext={next === 2} />
          </Step>
        </ol>
      </Card>
    </Section>
  )
}

export function Guide(): ReactNode {
  return useApp(({ guide }) => guide.isOpen) && <Steps />
}
