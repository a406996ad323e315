import type { ReactNode } from 'react'
import type { RunView } from '../../preload/contract/agents.ts'
import { Badge } from '../components/badge.tsx'
import { Inert } from '../components/inert.tsx'
import { Card } from '../components/layout.tsx'
import styles from './agents.module.css'
import { showRun } from './route.ts'
import { isUnprotected, RunStatus, roleOf } from './run-state.tsx'

/** The newest lead first, each with its workers below it. */
export function RunTree({ runs, selectedId }: { runs: readonly RunView[]; selectedId?: string }): ReactNode {
  const leadOf = ({ starter }: RunView): RunView | undefined =>
    runs.find(({ id }) => starter.kind === 'lead' && starter.id === id)

  const branch = (run: RunView): ReactNode => {
    const workers = runs.filter((other) => leadOf(other) === run)
    return (
      <li key={run.id}>
        <button type="button" aria-current={run.id === selectedId} onClick={() => showRun(run.id)}>
          <Inert text={run.title} truncate />
          <span className={`${styles.treeMeta} small muted`}>
            <Inert text={`${run.agent}, ${roleOf(run)}`} truncate />
            <RunStatus run={run} />
          </span>
          {isUnprotected(run) && <Badge tone="warning">Unprotected</Badge>}
          {run.alarm && <Badge tone="failure">Authentication failed</Badge>}
        </button>
        {workers.length > 0 && <ul aria-label="Workers">{workers.map(branch)}</ul>}
      </li>
    )
  }

  return (
    <Card className={styles.tree}>
      <ul aria-label="Runs">
        {runs
          .filter((run) => !leadOf(run))
          .reverse()
          .map(branch)}
      </ul>
    </Card>
  )
}
