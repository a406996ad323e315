import { workerData } from 'node:worker_threads'
import { serve } from '../../lib/worker-link.ts'
import { toFailure } from '../../model/failure.ts'
import type { ThreadApi } from './thread.ts'
import { Timeline } from './timeline.ts'

let timeline: Timeline | undefined

serve<ThreadApi>({
  run(method, parameters) {
    try {
      timeline ??= new Timeline(workerData)
      return Reflect.apply(timeline[method], timeline, parameters)
    } catch (error) {
      throw toFailure(error)
    }
  },
})
