import { z } from 'zod'
import { command } from './command.ts'

export const stepResultSchema = z.object({
  id: z.string(),
  title: z.string(),
  kind: z.enum(['work', 'guard']),
  /**
   * `broken`: a guard let through what it should stop. `failed`: ordinary work did not succeed, or a
   * guard could not be tried.
   */
  outcome: z.enum(['passed', 'failed', 'broken', 'skipped']),
  /** Holds nothing private. */
  cause: z.string().optional(),
})
export type StepResult = z.infer<typeof stepResultSchema>

export interface SelfTestState {
  selfTest: {
    isRunning: boolean
    last: { at: number; hasPassed: boolean; summary: string; report: string } | null
  }
}

export const selfTestCommands = {
  'selfTest.run': command('loosens', z.undefined(), { recordedElsewhere: true }),
}
