// Keeps a copy of main's state: one snapshot, then numbered changes, and a new snapshot after a gap.
import type { DrawbridgeApi, State, WindowEvent } from '../../preload/contract/contract.ts'

export interface Mirror {
  state: State | null
  /** Why there is no state, if main refused the snapshot. */
  error: string | null
}

export function mirrorState(
  api: Pick<DrawbridgeApi, 'snapshot' | 'listen'>,
  publish: (mirror: Mirror) => void,
): void {
  let current: { sequence: number; state: State } | null = null
  /** Changes that overtook the snapshot's reply. */
  let early: WindowEvent[] = []

  function apply(change: WindowEvent): void {
    if (!current) return void early.push(change)
    if (change.sequence <= current.sequence) return
    if (change.sequence > current.sequence + 1) return void resync()
    current = { sequence: change.sequence, state: { ...current.state, ...change.changes } }
    publish({ state: current.state, error: null })
  }

  async function resync(): Promise<void> {
    current = null
    try {
      current = await api.snapshot()
    } catch (error) {
      return publish({ state: null, error: (error as Error).message })
    }
    publish({ state: current.state, error: null })
    const waiting = early
    early = []
    for (const change of waiting) apply(change)
  }

  api.listen(apply)
  void resync()
}
