// A job of an earlier start of Drawbridge. It has ended, and can only be listed and read.
import { z } from 'zod'
import type { TaskView } from '../../../../preload/contract/activity.ts'
import type { SavedOutput } from '../output/saved-output.ts'
import type { SpoolDisk } from '../output/spool-disk.ts'
import { Job } from './job.ts'

export const BY_QUIT = 'the quitting of Drawbridge'
const BY_CRASH = 'an unexpected end of Drawbridge'

export const jobRecordSchema = z.object({
  version: z.literal(1),
  id: z.string(),
  client: z.object({ id: z.string(), name: z.string() }),
  command: z.string(),
  cwd: z.string(),
  confined: z.boolean(),
  startedAt: z.number(),
  exit: z
    .union([z.object({ code: z.int(), signal: z.null() }), z.object({ code: z.null(), signal: z.string() })])
    .nullable(),
  /** Null while it runs, and so also after a crash. */
  endedAt: z.number().nullable(),
  stoppedBy: z.string().nullable(),
  unverified: z.string().nullable(),
  handedOut: z.boolean(),
  /** How many bytes it had printed. */
  length: z.int().min(0),
  savedAt: z.number(),
})
export type JobRecord = z.infer<typeof jobRecordSchema>

export class EarlierJob extends Job {
  readonly #record: JobRecord

  constructor(record: JobRecord, output: SavedOutput, disk: SpoolDisk) {
    super({ client: record.client, plan: record, confinement: null }, disk, record.id)
    this.#record = record
    this.output = output
    this.startedAt = record.startedAt
    this.exit = record.exit
    this.endedAt = record.endedAt ?? record.savedAt
    this.stoppedBy = record.stoppedBy ?? (record.endedAt === null ? BY_CRASH : null)
    this.handedOut = record.handedOut
  }

  override get unverified(): string | null {
    return this.#record.unverified
  }

  override view(): TaskView {
    return { ...super.view(), confined: this.#record.confined }
  }

  override describeStatus(): string {
    const status = this.exit
      ? super.describeStatus()
      : `Stopped by ${this.stoppedBy}, so it has no exit code. Start it again if you need it.`
    const loss = this.stoppedBy === BY_CRASH ? ' The last seconds of its output may be missing.' : ''
    return `${status}${loss} Drawbridge has restarted since.`
  }
}
