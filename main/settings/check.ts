import type { Check } from '../health/health.ts'

export function checkSettings(problem: string | null): Check {
  const check = { id: 'settings', title: 'settings.json' }
  if (problem === null) return { ...check, state: 'ok', detail: 'The file is readable.' }
  return {
    ...check,
    state: 'failed',
    detail: `The file cannot be read (${problem}). Strict is on and the last good allowlist applies.`,
    mend: 'Correct the file and save it. Drawbridge will not overwrite it.',
  }
}
