import { serve } from '../../lib/worker-link.ts'
import { toFailure } from '../../model/failure.ts'
import { Checkpoints } from './checkpoints.ts'
import type { ThreadApi } from './thread.ts'

let checkpoints: Checkpoints | undefined

serve<ThreadApi>({
  run(paths, method, parameters) {
    try {
      checkpoints ??= new Checkpoints(paths)
      return { value: Reflect.apply(checkpoints[method], checkpoints, parameters) }
    } catch (error) {
      const { code, message } = toFailure(error)
      return { code, message }
    }
  },
})
