import { Bot, Plug, Plus } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import { Button } from '../components/button.tsx'
import { Card, PageHeader } from '../components/layout.tsx'
import { Empty } from '../components/states.tsx'
import { act } from '../store/commands.ts'
import { navigate, useRoute } from '../store/route.ts'
import { useApp } from '../store/state.ts'
import styles from './agents.module.css'
import { AttachDialog } from './attach-dialog.tsx'
import { NewRunDialog } from './new-run-dialog.tsx'
import { showRun } from './route.ts'
import { RunPanel } from './run-panel.tsx'
import { RunTree } from './run-tree.tsx'

export default function Agents(): ReactNode {
  const agents = useApp((state) => state.agents)
  const runs = useApp((state) => state.runs)
  const isDisabled = useApp((state) => state.disabled !== null)
  const params = useRoute((route) => route.params)
  const [isAttaching, setIsAttaching] = useState(false)
  const newest = runs.findLast(({ starter }) => starter.kind !== 'lead') ?? runs[0]
  const selected = runs.find(({ id }) => id === params.run) ?? newest

  useEffect(() => void act('agents.refresh'), [])
  // Pinned, so that a run that starts later never takes the message box from under the user's hands.
  useEffect(() => {
    if (newest && !params.run) navigate('agents', { ...params, run: newest.id })
  }, [newest, params])

  return (
    <>
      <PageHeader
        title="Agents"
        description="Coding agents that Drawbridge runs, each confined to one folder."
        actions={
          <>
            <Button icon={Plug} disabled={isDisabled} onClick={() => setIsAttaching(true)}>
              Attach a server
            </Button>
            <Button
              variant="primary"
              icon={Plus}
              disabled={isDisabled || agents.length === 0}
              onClick={() => navigate('agents', { ...params, agent: '' })}
            >
              New run
            </Button>
          </>
        }
      />
      {runs.length === 0 ? (
        <Card>
          {agents.length === 0 ? (
            <Empty
              icon={Bot}
              title="No agent is installed"
              action={<Button onClick={() => void act('agents.refresh')}>Look again</Button>}
            >
              Install opencode, claude-agent-acp or codex-acp, or name any agent that speaks the Agent Client
              Protocol under "agents" in settings.json.
            </Empty>
          ) : (
            <Empty icon={Bot} title="No runs yet">
              Start an agent in an allowed folder. It can hand work to workers, which appear below it.
            </Empty>
          )}
        </Card>
      ) : (
        <div className={styles.columns}>
          <RunTree runs={runs} selectedId={selected?.id} />
          {selected && <RunPanel key={selected.id} run={selected} />}
        </div>
      )}
      {params.agent !== undefined && agents.length > 0 && (
        <NewRunDialog preselected={params.agent} onClose={(id = params.run) => showRun(id)} />
      )}
      {isAttaching && <AttachDialog onClose={() => setIsAttaching(false)} />}
    </>
  )
}
