import { workerData } from 'node:worker_threads'
import { serve } from '../../lib/worker-link.ts'
import { toFailure } from '../../model/failure.ts'
import { Checkpoints } from './checkpoints.ts'
import type { ThreadApi } from './thread.ts'

let checkpoints: Checkpoints | undefined

serve<ThreadApi>({
  run(method, parameters) {
    try {
      checkpoints ??= new Checkpoints(workerData)
      return Reflect.apply(checkpoints[method], checkpoints, parameters)
    } catch (error) {
      throw toFailure(error)
    }
  },
})
