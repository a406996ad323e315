import { parentPort, workerData } from 'node:worker_threads'
import { messageOf } from '../failure.ts'
import { type Order, type Report, type TaskContext, tasks } from './tasks.ts'

const PROGRESS_EVERY_MS = 100

parentPort?.on('message', async ({ id, name, args }: Order) => {
  const report = (message: Report): void => parentPort?.postMessage(message)
  let reportedAt = -Infinity
  function progress(share: number): void {
    if (performance.now() - reportedAt < PROGRESS_EVERY_MS) return
    reportedAt = performance.now()
    report({ id, share })
  }
  const task = tasks[name] as (context: TaskContext, ...args: unknown[]) => unknown
  try {
    report({ id, result: await task({ files: workerData, progress }, ...args) })
  } catch (error) {
    report({ id, error: messageOf(error) })
  }
})
