// A server's variables and headers as its request shows them. A receipt stores only their hashes.

import {
  PRELOAD_VARIABLES,
  SEARCH_VARIABLES,
  STEERING_VARIABLES,
} from '../../../core/programs/known-programs.ts'
import type { Block, ListItem } from '../../../model/request.ts'
import type { Declaration } from '../declarations/declaration.ts'
import type { ServerLaunch } from '../declarations/launch.ts'
import { type Inspection, valueTerm } from './inspection.ts'

const PLAIN_ADDRESS = /^https?:\/\/[\w.:-]+(\/[\w.-]{0,16})*$/

interface Value extends ListItem {
  /** Its line among the receipt's terms. */
  term: string
}

export function describeValues({ entry, launch }: Inspection): Block[] {
  const items = valuesOf(entry.declaration, launch)
    .map(({ text, warning }) => ({ text, warning }))
    .sort((a, b) => Number(!a.warning) - Number(!b.warning))
  const label = launch.transport === 'http' ? 'Headers' : 'Environment'
  return items.length > 0 ? [{ kind: 'list', label, items }] : []
}

/** Puts words in place of the hashes in a receipt's terms, this one's or an earlier one's. */
export function readableTerms(terms: readonly string[], { entry, launch }: Inspection): string {
  const label = launch.transport === 'http' ? 'Header' : 'Variable'
  const texts = new Map(
    valuesOf(entry.declaration, launch).map(({ term, text }) => [term, `${label}: ${text}`]),
  )
  return terms
    .map((term) => texts.get(term) ?? term.replace(/, value [0-9a-f]{32}$/, ', with its earlier value'))
    .join('\n')
}

function valuesOf(declaration: Declaration, launch: ServerLaunch): Value[] {
  if (declaration.transport === 'http')
    return Object.entries(declaration.headers).map(([name, value]) => ({
      term: valueTerm('Header', name, value),
      text: `${name}: ${value}`,
    }))
  const fromFile = launch.transport === 'stdio' ? launch.env : {}
  return Object.entries({ ...fromFile, ...declaration.env }).map(([name, value]) => {
    const warning = warningFor(name)
    // An env file is where people keep passwords, so only its values that steer the server are shown.
    const isShown = Object.hasOwn(declaration.env, name) || warning || PLAIN_ADDRESS.test(value)
    const text = isShown ? `${name}=${value}` : `${name}, with its value in the env file`
    return { term: valueTerm('Variable', name, value), text, warning }
  })
}

function warningFor(name: string): string | undefined {
  if (PRELOAD_VARIABLES.test(name)) return 'loads code'
  return SEARCH_VARIABLES.test(name) || STEERING_VARIABLES.test(name)
    ? 'can change which code runs'
    : undefined
}
