// Main's way to the timeline's worker. It is no process, so the kill switch leaves it running.

import { join } from 'node:path'
import pLimit from 'p-limit'
import type { Paths } from '../../core/host/paths.ts'
import { WorkerLink } from '../../lib/worker-link.ts'
import { Failure } from '../../model/failure.ts'
import type { Timeline } from './timeline.ts'

/** A client can write ignore rules, and thousands of them over a large tree take long. */
const GIVE_UP_MINUTES = 3

/** A new thread has to look at every file of a project again. */
export const IDLE_MS = 10 * 60_000

type Method = keyof Timeline

export interface ThreadApi {
  run(method: Method, parameters: unknown[]): unknown
}

export class Thread {
  readonly #link: WorkerLink<ThreadApi>
  readonly #queue = pLimit(1)
  #isClosed = false

  constructor(paths: Paths) {
    this.#link = new WorkerLink(join(paths.dist, 'timeline.cjs'), {
      workerData: paths,
      idleMs: IDLE_MS,
      timeLimit: {
        ms: GIVE_UP_MINUTES * 60_000,
        error: new Error(`it took more than ${GIVE_UP_MINUTES} minutes`),
      },
    })
  }

  /** One call at a time, so that giving up on one costs no other. */
  call<Name extends Method>(
    method: Name,
    ...parameters: Parameters<Timeline[Name]>
  ): Promise<ReturnType<Timeline[Name]>> {
    return this.#queue(() => {
      if (this.#isClosed) throw new Failure('unavailable', 'Drawbridge quit.')
      return this.#link.call('run', method, parameters) as Promise<ReturnType<Timeline[Name]>>
    })
  }

  close(): void {
    this.#isClosed = true
    this.#link.close(new Error('Drawbridge quit'))
  }
}
