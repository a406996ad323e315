import type { ReactNode } from 'react'
import type { RunState, RunView } from '../../preload/contract/agents.ts'
import { Status, type Tone } from '../components/badge.tsx'

const STATES: Record<RunState, [Tone, string]> = {
  starting: ['info', 'Starting'],
  working: ['success', 'Working'],
  asking: ['warning', 'Waiting for you'],
  idle: ['info', 'Idle'],
  unreachable: ['failure', 'Not connected'],
  stopped: ['neutral', 'Ended'],
  failed: ['failure', 'Failed'],
}

export function RunStatus({ run }: { run: RunView }): ReactNode {
  const [tone, words] = STATES[run.state]
  return <Status tone={tone}>{words}</Status>
}

export function isUnprotected({ setup }: RunView): boolean {
  return setup.kind === 'attached' && !setup.hasPassword
}

export function roleOf({ setup, starter }: RunView): string {
  if (setup.kind === 'attached') return 'attached'
  return starter.kind === 'lead' ? 'worker' : setup.scope.workers > 0 ? 'lead' : 'run'
}
