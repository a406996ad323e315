// Main's side of the runs on the Activity page: their screens, Stop, and their ports.
import type { Needs } from '../../core/needs.ts'
import type { Change } from '../../core/window/view.ts'
import { waitFor } from '../../lib/waiting.ts'
import { Failure } from '../../model/failure.ts'
import type { Run } from './run.ts'
import type { Runs } from './runs.ts'

export function serveRuns({ view, network, host }: Needs<'view' | 'network' | 'host'>, runs: Runs): void {
  const about = ({ facts: { id, client, command } }: Run): Pick<Change<void>, 'client' | 'detail'> => ({
    client,
    detail: { id, command },
  })

  async function openPort(run: Run, port: number): Promise<void> {
    if (!run.openedPorts.has(port)) {
      const opened = await network.openPort(run.facts.client.id, port)
      // Another click may have been quicker, or the run may have ended meanwhile.
      if (run.openedPorts.has(port) || !run.isRunning) opened.close()
      else run.openedPorts.set(port, opened)
      run.changed.emit()
    }
    const opened = run.openedPorts.get(port)
    if (opened) await host.open(`http://localhost:${opened.machinePort}/`)
  }

  view.slice('terminalRuns', () => runs.all().map((run) => run.view()), [runs.changed])
  view.handle('terminalRun.follow', async ({ id, revision: seen }) => {
    const { terminal } = runs.get(id).facts
    if (!terminal) throw new Failure('not_found', 'This run has no terminal.')
    await waitFor(terminal.changed, () => terminal.revision !== seen || terminal.isClosed, {})
    const { revision, isClosed } = terminal
    return { ...(await terminal.frame()), revision, last: isClosed }
  })
  view.plan('terminalRun.stop', ({ id }) => {
    const run = runs.get(id)
    return run.isRunning ? { ...about(run), summary: `Stopped ${id}`, run: () => run.stop('the user') } : null
  })
  view.handle('terminalRun.ports', ({ id }) => {
    const run = runs.get(id)
    return run.isRunning ? network.listeningPorts(run.facts.client.id) : []
  })
  view.plan('terminalRun.openPort', ({ id, port }) => {
    const run = runs.get(id)
    if (!run.isRunning) throw new Failure('conflict', 'That run has ended.')
    const summary = `Opened port ${port} of ${id} to this machine`
    return { ...about(run), summary, run: () => openPort(run, port) }
  })
  view.plan('terminalRun.closePort', ({ id, port }) => {
    const run = runs.get(id)
    const opened = run.openedPorts.get(port)
    if (!opened) return null
    return {
      ...about(run),
      summary: `Closed port ${port} of ${id}`,
      run() {
        opened.close()
        run.openedPorts.delete(port)
        run.changed.emit()
      },
    }
  })
}
