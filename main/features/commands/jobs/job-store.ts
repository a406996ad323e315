// Keeps jobs' ends and output across restarts, in one folder for each job.
import { readdirSync, readFileSync, rmSync, statfsSync } from 'node:fs'
import { join } from 'node:path'
import { cleanText } from '../../../core/audit/redact.ts'
import { makePrivateFolder } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import { logError } from '../../../lib/diagnostics.ts'
import { writeWhole } from '../../../lib/storage/write-whole.ts'
import { errnoOf } from '../../../model/failure.ts'
import { maskedOutput } from '../output/masked-output.ts'
import { SavedOutput } from '../output/saved-output.ts'
import type { SpoolDisk } from '../output/spool-disk.ts'
import { BY_QUIT, EarlierJob, type JobRecord, jobRecordSchema } from './earlier-job.ts'
import type { Job } from './job.ts'
import { workEndOf } from './job-work.ts'
import type { Jobs } from './jobs.ts'

export const SAVE_EVERY_MS = 2000
const KEPT_FOR_MS = 7 * 24 * 3_600_000
const MOST_BYTES = 256 * 1024 * 1024
/** The last of the disk is for the audit log, without which nothing runs. */
const LEAST_FREE_BYTES = 32 * 1024 * 1024
const RECORD = 'job.json'

type Parts = Needs<'paths' | 'clock' | 'keychain' | 'work' | 'onQuit'>

export class JobStore {
  readonly #parts: Parts
  readonly #jobs: Jobs
  readonly #folder: string
  readonly #saved = new Map<Job, SavedOutput>()
  readonly #due = new Map<Job, NodeJS.Timeout>()
  #isClosed = false

  /** Lists the earlier jobs in `jobs`, and from then on saves the jobs that are listed there. */
  constructor(parts: Parts, jobs: Jobs, disk: SpoolDisk) {
    this.#parts = parts
    this.#jobs = jobs
    this.#folder = join(parts.paths.data, 'jobs')
    jobs.forgotten.on((job) => this.#remove(job))
    const earlier = this.#names().flatMap((name) => this.#load(name, disk) ?? [])
    for (const job of earlier.sort((a, b) => a.startedAt - b.startedAt)) jobs.list(job)
    jobs.listed.on((job) => this.#follow(job))
    parts.onQuit(() => this.#close())
  }

  #follow(job: Job): void {
    const update = (): void => {
      // A command that its reply told all about, and that ended within moments, is not worth a folder.
      if (!job.running && !job.handedOut && !this.#saved.has(job)) this.#cancelSave(job)
      else if (!job.running) this.#save(job)
      else if (!this.#due.has(job))
        this.#due.set(job, setTimeout(() => this.#save(job), SAVE_EVERY_MS).unref())
    }
    job.changed.on(update)
    // The client is about to get the job's id, and must find the job even if the app crashes next.
    if (job.handedOut) this.#save(job)
    else update()
  }

  #save(job: Job, change: Partial<JobRecord> = {}): void {
    this.#cancelSave(job)
    if (this.#isClosed || !this.#jobs.has(job)) return
    try {
      const { bavail, bsize } = statfsSync(this.#parts.paths.data)
      const hasRoom = bavail * bsize >= LEAST_FREE_BYTES
      if (!hasRoom && !this.#saved.has(job)) return
      const folder = join(this.#folder, job.id)
      if (!this.#saved.has(job)) makePrivateFolder(folder)
      const output = this.#saved.get(job) ?? new SavedOutput(folder)
      this.#saved.set(job, output)
      this.#writeRecord(job, change)
      if (hasRoom) output.catchUp(maskedOutput(job.output, this.#parts.keychain.secrets))
    } catch (error) {
      logError('Saving a job', error)
    }
    if (!job.running) this.#makeRoom()
  }

  #writeRecord(job: Job, change: Partial<JobRecord>): void {
    const { clock, keychain } = this.#parts
    const record: JobRecord = {
      version: 1,
      ...job.view(),
      command: cleanText(job.command, job.command.length, keychain.secrets),
      handedOut: job.handedOut,
      length: job.output.length,
      savedAt: clock.latest(),
      ...change,
    }
    writeWhole(join(this.#folder, job.id, RECORD), JSON.stringify(record), { mode: 0o600, fsync: false })
  }

  #makeRoom(): void {
    let bytes = this.#saved.values().reduce((sum, output) => sum + output.bytesOnDisk, 0)
    for (const job of this.#jobs.finished()) {
      if (bytes <= MOST_BYTES) return
      bytes -= this.#saved.get(job)?.bytesOnDisk ?? 0
      if (job instanceof EarlierJob) this.#jobs.forget(job)
      else this.#remove(job)
    }
  }

  #names(): string[] {
    try {
      return readdirSync(this.#folder)
    } catch (error) {
      if (errnoOf(error) !== 'ENOENT') logError('Listing earlier jobs', error)
      return []
    }
  }

  #load(name: string, disk: SpoolDisk): EarlierJob | null {
    const folder = join(this.#folder, name)
    try {
      const stored = JSON.parse(readFileSync(join(folder, RECORD), 'utf8'))
      if (stored.version > 1) return null
      const record = { ...jobRecordSchema.parse(stored), id: name }
      if (this.#parts.clock.earliest() - record.savedAt < KEPT_FOR_MS) {
        const output = new SavedOutput(folder, record.length)
        const job = new EarlierJob(record, output, disk)
        this.#saved.set(job, output)
        if (record.endedAt === null) this.#reportInterrupted(job)
        return job
      }
    } catch (error) {
      logError('Reading an earlier job', error)
    }
    this.#removeFolder(name)
    return null
  }

  #reportInterrupted(job: EarlierJob): void {
    this.#parts.work.report({ ...workEndOf(job), result: 'interrupted' })
    // Saved with its end, so that the next start does not report it again.
    this.#writeRecord(job, {})
  }

  #remove(job: Job): void {
    this.#cancelSave(job)
    if (this.#saved.delete(job)) this.#removeFolder(job.id)
  }

  #removeFolder(name: string): void {
    try {
      rmSync(join(this.#folder, name), { recursive: true, force: true })
    } catch (error) {
      logError('Removing an earlier job', error)
    }
  }

  #cancelSave(job: Job): void {
    clearTimeout(this.#due.get(job))
    this.#due.delete(job)
  }

  /** The keepers end the running jobs a moment later. */
  #close(): void {
    for (const job of this.#jobs.all().filter(({ running }) => running)) {
      job.stoppedBy ??= BY_QUIT
      this.#save(job, { endedAt: Date.now() })
    }
    this.#isClosed = true
  }
}
