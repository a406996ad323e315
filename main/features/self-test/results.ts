// The last self-test's result, in self-test.json. The app and `drawbridge doctor --self-test` both write it.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { release } from 'node:os'
import { join } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { z } from 'zod'
import { type StepResult, stepResultSchema } from '../../../preload/contract/self-test.ts'
import { NoSandbox } from '../../core/confinement/backend.ts'
import type { Paths } from '../../core/host/paths.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import { withoutPrivateText } from './privacy.ts'

export const RESULT_FILE = 'self-test.json'
const VERSION = 1

const resultSchema = z.object({
  version: z.literal(VERSION),
  at: z.number(),
  /** What `identifyInstallation` gave. */
  installation: z.string(),
  /** The versions of the app and the system, in words. */
  system: z.string(),
  steps: z.array(stepResultSchema),
  /** The guards that this run or an earlier one found broken, and that have not held since. */
  brokenGuards: z.array(stepResultSchema.pick({ id: true, title: true })),
})
export type SelfTestResult = z.infer<typeof resultSchema>

export function hasFailed({ outcome }: StepResult): boolean {
  return outcome === 'failed' || outcome === 'broken'
}

/** Changes with each update of the app or the system. A checkout's code changes while its version stays. */
export async function identifyInstallation({ dist, native }: Paths): Promise<string> {
  const hash = createHash('sha256').update(release())
  for (const file of [join(dist, 'main.cjs'), join(native, 'keeper')]) hash.update(await readFile(file))
  return hash.digest('hex')
}

export class SelfTestResults {
  readonly changed = new Signal()
  last: SelfTestResult | null = null
  readonly #paths: Paths
  readonly #file: string
  #isOfLaterRelease = false

  constructor(paths: Paths) {
    this.#paths = paths
    this.#file = join(paths.data, RESULT_FILE)
    this.reload()
  }

  /** Removing or damaging the file does not make a running app forget a broken guard. */
  reload(): void {
    try {
      const stored: unknown = JSON.parse(readFileSync(this.#file, 'utf8'))
      this.#isOfLaterRelease = z.object({ version: z.int() }).parse(stored).version > VERSION
      const result = resultSchema.parse(stored)
      if (result.at === this.last?.at) return
      this.last = result
      this.changed.emit()
    } catch {
      // With no result that it can use, the app runs the self-test again.
    }
  }

  /** Throws if the file cannot be written. The result is in force all the same. */
  record(steps: StepResult[], installation: string, appVersion: string): void {
    this.reload()
    const wasBroken = (step: StepResult): boolean =>
      !!this.last?.brokenGuards.some(({ id }) => id === step.id)
    const kernel = withoutPrivateText(release(), this.#paths)
    const electron = process.versions.electron ?? 'none'
    this.last = {
      version: VERSION,
      at: Date.now(),
      installation,
      system: `Drawbridge ${appVersion}, Electron ${electron}, ${this.#paths.platform} ${kernel}, ${process.arch}`,
      steps,
      brokenGuards: steps
        .filter((step) => step.outcome === 'broken' || (step.outcome !== 'passed' && wasBroken(step)))
        .map(({ id, title }) => ({ id, title })),
    }
    this.changed.emit()
    if (this.#isOfLaterRelease) return
    try {
      writeFileAtomic.sync(this.#file, JSON.stringify(this.last, null, 2), { mode: 0o600 })
    } catch (error) {
      throw new Failure('unavailable', `Cannot write ${RESULT_FILE}: ${messageOf(error)}`)
    }
  }

  /** Why there must be no sandbox, or null. */
  refusal(): NoSandbox | null {
    const titles = this.last?.brokenGuards.map(({ title }) => `"${title}"`) ?? []
    if (titles.length === 0) return null
    return new NoSandbox(
      `The self-test found that the sandbox does not hold on this machine: ${titles.join(', ')} failed.`,
      'Confinement is unavailable until the self-test passes. Run it under Settings, or with `drawbridge doctor --self-test`, and put its report in a bug report.',
    )
  }
}
