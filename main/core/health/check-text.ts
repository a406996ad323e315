import { plainText } from '../../../preload/visible-text.ts'
import type { Check } from '../../model/health.ts'

/** A check, for a terminal. */
export function checkText({ state, title, detail, mend }: Check): string {
  const line = `${state.padEnd(8)}${plainText(`${title}: ${detail}`, 2000)}`
  return mend && state !== 'ok' ? `${line}\n        To mend: ${mend}` : line
}
