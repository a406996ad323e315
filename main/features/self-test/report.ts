// A self-test's result in words, for the terminal, the window and bug reports.
import type { StepResult } from '../../../preload/contract/self-test.ts'
import { hasFailed, type SelfTestResult } from './results.ts'

const WORDS: Record<StepResult['outcome'], string> = {
  passed: 'ok',
  failed: 'FAILED',
  broken: 'FAILED',
  skipped: 'skipped',
}

export function summaryOf({ steps, brokenGuards }: SelfTestResult): string {
  const count = (outcome: StepResult['outcome']): number =>
    steps.filter((step) => step.outcome === outcome).length
  const others = [
    [steps.filter(hasFailed).length, 'failed'],
    [count('skipped'), 'did not apply'],
  ].flatMap(([number, words]) => (number ? `, ${number} ${words}` : []))
  const consequence = brokenGuards.length > 0 ? ' Confinement is unavailable, because a guard is broken.' : ''
  return `${count('passed')} of ${steps.length} steps passed${others.join('')}.${consequence}`
}

export function reportOf(result: SelfTestResult): string {
  const lines = result.steps.flatMap(({ title, kind, outcome, cause }) => {
    const line = `${WORDS[outcome].padEnd(8)}${kind.padEnd(7)}${title}`
    const preface = kind === 'guard' && outcome === 'failed' ? 'The guard could not be tried. ' : ''
    return cause ? [line, `${' '.repeat(15)}${preface}${cause}`] : line
  })
  return [`Self-test of ${result.system}`, '', ...lines, '', summaryOf(result)].join('\n')
}
