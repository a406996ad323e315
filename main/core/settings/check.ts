import type { Check } from '../../model/health.ts'
import { findMisspelt } from './misspelt.ts'
import type { Reading } from './settings-file.ts'

export function checkSettings({ text, settings, problem }: Reading): Check {
  const check = { id: 'settings', title: 'settings.json' }
  if (!settings) {
    return {
      ...check,
      state: 'failed',
      detail: `The file cannot be read (${problem}). Strict is on and the last good allowlist applies.`,
      mend: 'Correct the file and save it. Drawbridge will not overwrite it.',
    }
  }
  const first = findMisspelt(text ?? '', settings)
  if (!first) return { ...check, state: 'ok', detail: 'The file is readable.' }
  return {
    ...check,
    state: 'warning',
    detail: `The key ${first.path} is unknown, and has no effect.`,
    mend: `If you meant "${first.meant}", correct it. Otherwise, rename or remove it.`,
  }
}
