// Turns a task that the user has allowed into its grants.
import { digest } from '../../lib/digest.ts'
import { newId } from '../../lib/ids.ts'
import type { Client } from '../../model/client.ts'
import type { Answer } from '../../model/request.ts'
import {
  APP_IN_TASK_MINUTES,
  folderOfTask,
  type TaskMark,
  type TaskStart,
  titleOfTask,
} from '../../model/task.ts'
import type { Recorder } from '../audit/entry.ts'
import type { KeptTasks } from '../clients/kept-tasks.ts'
import { shownOf } from '../permissions/task.ts'
import type { Grants } from '../requests/grants.ts'
import type { Planned } from './planned.ts'
import { readTaskAnswer, type TaskOffer } from './task-request.ts'

interface Parts {
  audit: Recorder
  grants: Grants
  keptTasks: KeptTasks
}

/** Every grant has an end. This one is as far off as a timer can count. */
const LONGEST_RUN_MINUTES = 24 * 24 * 60

export class Tasks {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** Carries out "Allow this task". */
  accept({ client }: Planned, { task: asked, ownsFolder }: TaskOffer, { by, form }: Answer): void {
    const { audit, keptTasks } = this.#parts
    const { allowed, keep } = readTaskAnswer(asked, form)
    const folder = folderOfTask(allowed)
    if (folder && keep) {
      const summary = `Kept the task "${titleOfTask(allowed)}" for ${folder}`
      audit.record({ kind: 'grant', client, summary, decidedBy: by, detail: { task: allowed } })
      keptTasks.keep({ folder, clientId: client.id, task: allowed, shown: shownOf(asked), ownsFolder })
    }
    this.start(client, { asked, allowed, ownsFolder }, by)
  }

  /** Gives all of the grants or none. If the client still holds some from the same task, those are renewed. */
  start(client: Client, { asked, allowed, ownsFolder }: TaskStart, by: string): void {
    const { grants } = this.#parts
    const askedDigest = digest(asked)
    const earlier = grants.of(client.id).filter(({ task }) => task?.asked === askedDigest)
    const task: TaskMark = {
      id: earlier[0]?.task?.id ?? newId('task'),
      for: allowed.for,
      asked: askedDigest,
      size: allowed.lines.length,
      endsWithRun: allowed.minutes === null,
    }
    const minutes = allowed.minutes ?? LONGEST_RUN_MINUTES
    const given = new Set<string>()
    try {
      for (const { scope } of allowed.lines) {
        const limit = scope.kind === 'app' && { fromFirstUseMs: APP_IN_TASK_MINUTES * 60_000 }
        const own = scope.kind === 'folder' && ownsFolder && { ownsFolder }
        const same = earlier.find((grant) => digest(grant.scope) === digest(scope))
        given.add(
          grants.give(client, { scope, durationMs: minutes * 60_000, task, ...limit, ...own }, by, same?.id)
            .id,
        )
      }
    } catch (error) {
      grants.revokeAll('a failure to start its task', (grant) => grant.task?.id === task.id)
      throw error
    }
    grants.revokeAll(by, (grant) => grant.task?.id === task.id && !given.has(grant.id))
  }
}
