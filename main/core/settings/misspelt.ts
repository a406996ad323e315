// Unknown keys are allowed, but "hidden" for "hide" would leave a secret in sight with nobody told.
import { distance } from 'fastest-levenshtein'
import { getNodeValue } from 'jsonc-parser'
import type { Settings } from '../../model/settings.ts'
import { treeOf } from './parse.ts'

const MOST_EDITS = 2

export interface Misspelt {
  path: string
  meant: string
}

/** The first unknown key that is nearly a key which the file lacks. `settings` is what `text` parsed to. */
export function findMisspelt(text: string, settings: Settings): Misspelt | undefined {
  const tree = treeOf(text)
  const [first] = compare(tree && getNodeValue(tree), settings, '')
  return first
}

function* compare(typed: unknown, parsed: unknown, prefix: string): Generator<Misspelt> {
  if (!isObject(typed) || !isObject(parsed)) return
  const lacking = Object.keys(parsed).filter((known) => !(known in typed))
  for (const [key, value] of Object.entries(typed)) {
    if (Object.hasOwn(parsed, key)) {
      if (key !== 'mcpServers') yield* compare(value, parsed[key], `${prefix}${key}.`)
      continue
    }
    const meant = lacking.find((known) => distance(key.toLowerCase(), known.toLowerCase()) <= MOST_EDITS)
    if (meant) yield { path: prefix + key, meant }
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null
}
