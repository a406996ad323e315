// The worker behind TextWorker.
import { parentPort } from 'node:worker_threads'
import { toFailure } from '../../../model/failure.ts'
import { type Jobs, runJob, withBuffers } from './jobs.ts'

parentPort?.on('message', ({ name, args }: { name: keyof Jobs; args: unknown[] }) => {
  try {
    parentPort?.postMessage({ value: runJob(name, args.map(withBuffers)) })
  } catch (error) {
    const { code, message } = toFailure(error)
    parentPort?.postMessage({ failure: { code, message } })
  }
})
