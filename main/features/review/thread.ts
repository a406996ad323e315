// Main's way to the checkpoints' worker. It is no process, so the kill switch leaves it running.
import { join } from 'node:path'
import type { Paths } from '../../core/host/paths.ts'
import { WorkerLink } from '../../lib/worker-link.ts'
import { Failure, type FailureCode } from '../../model/failure.ts'
import type { Checkpoints } from './checkpoints.ts'

/** A client can write ignore rules, and thousands of them over a large tree take long. */
const GIVE_UP_MINUTES = 3

type Method = keyof Checkpoints

export interface ThreadApi {
  run(
    paths: Paths,
    method: Method,
    parameters: unknown[],
  ): { value: unknown } | { code: FailureCode; message: string }
}

export class Thread {
  readonly #paths: Paths
  readonly #link: WorkerLink<ThreadApi>
  #queue: Promise<unknown> = Promise.resolve()
  #isClosed = false

  constructor(paths: Paths) {
    this.#paths = paths
    this.#link = new WorkerLink(join(paths.dist, 'checkpoints.cjs'))
  }

  /** One call at a time, so that giving up on one costs no other. */
  call<Name extends Method>(
    method: Name,
    ...parameters: Parameters<Checkpoints[Name]>
  ): Promise<ReturnType<Checkpoints[Name]>> {
    const result = this.#queue.then(() => this.#run(method, parameters))
    this.#queue = result.catch(() => {})
    return result as Promise<ReturnType<Checkpoints[Name]>>
  }

  close(): void {
    this.#isClosed = true
    this.#link.close(new Error('Drawbridge quit'))
  }

  async #run(method: Method, parameters: unknown[]): Promise<unknown> {
    if (this.#isClosed) throw new Failure('unavailable', 'Drawbridge quit.')
    const giveUp = (): void =>
      void this.#link.close(new Error(`it took more than ${GIVE_UP_MINUTES} minutes`))
    const timer = setTimeout(giveUp, GIVE_UP_MINUTES * 60_000)
    const answer = await this.#link
      .call('run', this.#paths, method, parameters)
      .finally(() => clearTimeout(timer))
    if ('code' in answer) throw new Failure(answer.code, answer.message)
    return answer.value
  }
}
