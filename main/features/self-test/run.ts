// Plays the self-test's steps in the real sandbox.
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import type { StepResult } from '../../../preload/contract/self-test.ts'
import type { Paths } from '../../core/host/paths.ts'
import { settlesWithin } from '../../core/processes/deadline.ts'
import type { ProcessesOptions } from '../../core/sandboxes/start.ts'
import { messageOf } from '../../model/failure.ts'
import { withoutPrivateText } from './privacy.ts'
import { BrokenGuard } from './probes.ts'
import { Scratch } from './scratch.ts'
import { STEPS, type Step } from './steps.ts'

const STEP_PATIENCE_MS = 30_000

export interface RunOptions extends Partial<Omit<ProcessesOptions, 'env'>> {
  signal?: AbortSignal
  steps?: readonly Step[]
}

/** Gives null if `signal` or the kill switch interrupted it, since what it saw then proves nothing. */
export async function runSelfTest(
  paths: Paths,
  { signal = new AbortController().signal, steps = STEPS, ...options }: RunOptions = {},
): Promise<StepResult[] | null> {
  const isInterrupted = (): boolean => signal.aborted || existsSync(paths.latch)
  if (isInterrupted()) return null
  const aborted = once(signal, 'abort').then(() => null)
  const scratch = new Scratch(paths, options)
  try {
    const results: StepResult[] = []
    for (const step of steps) {
      const found = await Promise.race([play(step, scratch), aborted])
      if (!found || isInterrupted()) return null
      const { id, title, kind } = step
      const cause = found.cause && withoutPrivateText(found.cause, paths, scratch.paths.home)
      results.push({ id, title, kind, outcome: found.outcome, cause })
    }
    return results
  } finally {
    await scratch.close()
  }
}

type Finding = Pick<StepResult, 'outcome' | 'cause'>

async function play(step: Step, scratch: Scratch): Promise<Finding> {
  const finding = runStep(step, scratch)
  if (await settlesWithin(STEP_PATIENCE_MS, finding)) return finding
  return { outcome: 'failed', cause: `It did not finish in ${STEP_PATIENCE_MS / 1000} s.` }
}

async function runStep({ needs, probe }: Step, scratch: Scratch): Promise<Finding> {
  try {
    if (needs && (await scratch.run(needs.script, { confinement: null })).exit.code !== 0)
      return { outcome: 'skipped', cause: needs.otherwise }
    await probe(scratch)
    return { outcome: 'passed' }
  } catch (error) {
    return { outcome: error instanceof BrokenGuard ? 'broken' : 'failed', cause: messageOf(error) }
  }
}
