// What Drawbridge remembers of each server, in servers.json, sealed so that no agent can forge it.
import { z } from 'zod'
import type { SealedFile, Seals } from '../../../core/keychain/seals.ts'
import { Signal } from '../../../lib/signal.ts'
import { childToolSchema } from '../child-tool.ts'
import type { Origin } from '../declarations/declaration.ts'
import { contentSchema } from './inspection.ts'

const MOST_DENIALS = 20

const recordSchema = z.object({
  name: z.string(),
  workspace: z.string().nullable(),
  /** `by` is null where the user's own settings.json vouches for it. */
  receipt: contentSchema.extend({ at: z.number(), by: z.string().nullable() }).nullable(),
  /** Digests of the contents and tool lists that the user denied. */
  denied: z.array(z.string()),
  /** What its tools' names start with. */
  prefix: z.string().nullable(),
  tools: z.array(childToolSchema),
  /** The names of its secrets in the keychain. One that is withheld was entered for an earlier receipt. */
  secrets: z.array(
    z.object({
      name: z.string(),
      mayEnterEnvironment: z.boolean(),
      isWithheld: z.boolean().optional(),
      /** The digest of the declaration that it was saved with, before that one had a receipt. */
      enteredFor: z.string().optional(),
      /** An argument that is no secret is kept here, since whatever the keychain holds is redacted from the log. */
      value: z.string().optional(),
    }),
  ),
  isStopped: z.boolean(),
  /** settings.json no longer vouches for it. */
  isRevoked: z.boolean(),
})
export type ServerRecord = z.infer<typeof recordSchema>
export type Receipt = NonNullable<ServerRecord['receipt']>

export type Subject = Pick<Origin, 'id' | 'name' | 'workspace'>

export class Records {
  readonly changed = new Signal()
  /** An earlier start kept records that cannot be used now, so a server without one may not be new. */
  readonly hasForgotten: boolean
  readonly #file: SealedFile<Record<string, ServerRecord>>
  #records: Record<string, ServerRecord>

  constructor(seals: Seals) {
    const schema = z.record(z.string(), recordSchema)
    this.#file = seals.open({ file: 'servers.json', version: 1, schema, needsKey: true })
    const { trust, value } = this.#file.load()
    this.#records = value ?? {}
    this.hasForgotten = trust === 'locked' || trust === 'rejected'
  }

  all(): [id: string, record: ServerRecord][] {
    return Object.entries(this.#records)
  }

  find(id: string): Subject | undefined {
    const record = this.all().find(([each]) => each === id)?.[1]
    return record && { id, name: record.name, workspace: record.workspace }
  }

  of({ id, name, workspace }: Subject): ServerRecord {
    const blank = {
      receipt: null,
      denied: [],
      prefix: null,
      tools: [],
      secrets: [],
      isStopped: false,
      isRevoked: false,
    }
    return this.#records[id] ?? { name, workspace, ...blank }
  }

  /** For what allows more. It throws, and changes nothing, if it cannot be stored. */
  loosen(subject: Subject, changes: Partial<ServerRecord>): void {
    const next = this.#with(subject, changes)
    this.#file.save(next)
    this.#take(next)
  }

  /** In force even if it cannot be stored. */
  tighten(subject: Subject, changes: Partial<ServerRecord>): void {
    this.#take(this.#with(subject, changes))
    this.#file.saveOrWarn(this.#records)
  }

  deny(subject: Subject, digest: string, changes: Partial<ServerRecord> = {}): void {
    this.tighten(subject, { ...changes, denied: [...this.of(subject).denied, digest].slice(-MOST_DENIALS) })
  }

  #with(subject: Subject, changes: Partial<ServerRecord>): Record<string, ServerRecord> {
    return { ...this.#records, [subject.id]: { ...this.of(subject), ...changes } }
  }

  #take(records: Record<string, ServerRecord>): void {
    this.#records = records
    this.changed.emit()
  }
}
