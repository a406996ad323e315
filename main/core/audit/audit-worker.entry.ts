import { constants, getPriority, setPriority } from 'node:os'
import { workerData } from 'node:worker_threads'
import { serve } from '../../lib/worker-link.ts'
import { type ReaderApi, tasks } from './tasks.ts'

const PROGRESS_EVERY_MS = 100

/** Leaves the processor to calls. Only on Linux is a priority the thread's own. */
function stepBack(): void {
  const low = constants.priority.PRIORITY_BELOW_NORMAL
  if (process.platform === 'linux' && getPriority() < low) setPriority(low)
}

const main = serve<ReaderApi, { progress(share: number): void }>({
  run(name, args) {
    let reportedAt = -Infinity
    function progress(share: number): void {
      if (performance.now() - reportedAt < PROGRESS_EVERY_MS) return
      reportedAt = performance.now()
      // These two have a thread each, which ends with them. Searches share one that the user waits for.
      if (name === 'verify' || name === 'export') stepBack()
      main.notify('progress', share)
    }
    return Reflect.apply(tasks[name], undefined, [{ files: workerData, progress }, ...args])
  },
})
