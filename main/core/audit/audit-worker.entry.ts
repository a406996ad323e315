import { constants, getPriority, setPriority } from 'node:os'
import { parentPort, workerData } from 'node:worker_threads'
import { messageOf } from '../../model/failure.ts'
import { type Order, type Report, type TaskContext, tasks } from './tasks.ts'

const PROGRESS_EVERY_MS = 100

/** Leaves the processor to calls. Only on Linux is a priority the thread's own. */
function stepBack(): void {
  const low = constants.priority.PRIORITY_BELOW_NORMAL
  if (process.platform === 'linux' && getPriority() < low) setPriority(low)
}

parentPort?.on('message', async ({ id, name, args }: Order) => {
  const report = (message: Report): void => parentPort?.postMessage(message)
  let reportedAt = -Infinity
  function progress(share: number): void {
    if (performance.now() - reportedAt < PROGRESS_EVERY_MS) return
    reportedAt = performance.now()
    // These two have a thread each, which ends with them. Searches share one that the user waits for.
    if (name === 'verify' || name === 'export') stepBack()
    report({ id, share })
  }
  const task = tasks[name] as (context: TaskContext, ...args: unknown[]) => unknown
  try {
    report({ id, result: await task({ files: workerData, progress }, ...args) })
  } catch (error) {
    report({ id, error: messageOf(error) })
  }
})
