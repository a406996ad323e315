// The tasks that the user has kept for their projects.
import { z } from 'zod'
import { newId } from '../../lib/ids.ts'
import { Signal } from '../../lib/signal.ts'
import type { GrantScope } from '../../model/grant.ts'
import type { KeptTask } from '../../model/task.ts'
import type { SealedFile, Seals } from '../keychain/seals.ts'
import { isSameProject } from '../permissions/task.ts'

const keptSchema = z.object({
  id: z.string(),
  folder: z.string(),
  clientId: z.string(),
  task: z.object({
    for: z.union([z.object({ purpose: z.string() }), z.object({ program: z.string() })]),
    // The file is read only under its seal, which vouches that each scope is one that Drawbridge wrote.
    lines: z.array(z.object({ scope: z.custom<GrantScope>(), warning: z.string().optional() })).readonly(),
    notes: z.array(z.string()).readonly().optional(),
    minutes: z.number().nullable(),
  }),
  shown: z.array(z.string()).readonly(),
  ownsFolder: z.boolean().optional(),
})

export class KeptTasks {
  readonly changed = new Signal()
  readonly #file: SealedFile<KeptTask[]>
  #kept: KeptTask[]

  constructor(seals: Seals) {
    this.#file = seals.open({ file: 'tasks.json', version: 1, schema: z.array(keptSchema), needsKey: true })
    this.#kept = this.#file.load().value ?? []
  }

  list(): readonly KeptTask[] {
    return this.#kept
  }

  /** It takes the place of a kept task with the same folder and the same purpose or program. */
  keep(draft: Omit<KeptTask, 'id'>): void {
    const others = this.#kept.filter((kept) => !isSameProject(kept, draft.task))
    this.#set([...others, { ...draft, id: newId('kept') }])
  }

  forget(id: string): void {
    this.#set(this.#kept.filter((kept) => kept.id !== id))
  }

  #set(kept: KeptTask[]): void {
    this.#kept = kept
    this.#file.saveOrWarn(kept)
    this.changed.emit()
  }
}
