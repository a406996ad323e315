// Pins a server's tools when they are first seen, and holds back any that later differ.

import type { Needs } from '../../../core/needs.ts'
import { digest } from '../../../lib/digest.ts'
import { type ChildTool, prefixFor } from '../child-tool.ts'
import type { Origin } from '../declarations/declaration.ts'
import type { Allowances } from './allowances.ts'
import { diffBlock } from './question.ts'
import type { Questions } from './questions.ts'
import { titleOf } from './receipts.ts'
import type { Records } from './records.ts'

/** Pins of tools that have gone are kept up to this many in all, so that one may come back unasked. */
const MOST_PINS = 1000

interface Parts extends Needs<'paths' | 'audit'> {
  records: Records
  questions: Questions
  allowances: Allowances
  isDeclared(id: string): boolean
}

export class ToolPins {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** Pins the first list that has any tools. Gives those that are new or changed since. */
  findHeld(origin: Origin, listed: readonly ChildTool[]): ChildTool[] {
    const { records } = this.#parts
    if (listed.length > 0 && records.of(origin).tools.length === 0) this.#pin(origin, listed, 'first sight')
    if (listed.length > 0) this.name(origin)
    const pinned = new Set(records.of(origin).tools.map(digest))
    return listed.filter((tool) => !pinned.has(digest(tool)))
  }

  /** Resolves once the user has answered, or at once if they denied these same tools before. */
  async review(origin: Origin, held: readonly ChildTool[], signal: AbortSignal): Promise<void> {
    const { records, questions, paths } = this.#parts
    const hash = digest([origin.id, held])
    const { tools, denied } = records.of(origin)
    if (denied.includes(hash)) return
    const before = held.flatMap(({ name }) => tools.filter((tool) => tool.name === name))
    const answer = await questions.ask(
      origin.workspace,
      {
        hash,
        wants: `The server ${titleOf(origin, paths.home)} has changed its tools`,
        reason:
          'A model obeys what a tool says about itself, so new and changed tools are held until you have read them.',
        blocks: [diffBlock('Tools', before.map(inWords).join('\n'), held.map(inWords).join('\n'))],
        hint: 'Offers these tools as they are now. A rule or grant for one of them still applies, unless it was bound to the earlier definition.',
        accept: ({ by }) => this.#pin(origin, held, by),
      },
      signal,
    )
    if (answer.choice === 'deny' && answer.byUser) records.deny(origin, hash)
  }

  #pin(origin: Origin, tools: readonly ChildTool[], by: string): void {
    const { records, audit, paths } = this.#parts
    const names = tools.map(({ name }) => name)
    audit.record({
      kind: 'receipt',
      summary: `Pinned the tools of the server ${titleOf(origin, paths.home)}`,
      decidedBy: by,
      detail: { server: origin.id, tools: names, digest: digest(tools) },
    })
    const others = records.of(origin).tools.filter(({ name }) => !names.includes(name))
    records.loosen(origin, { tools: [...others, ...tools].slice(-MOST_PINS) })
  }

  /** Gives the server its prefix, if it has none. A name passes to another server only once its holder is gone and nothing is allowed under it. */
  name(origin: Origin): void {
    const { records, allowances, isDeclared } = this.#parts
    if (records.of(origin).prefix !== null) return
    const isAllowed = (prefix: string): boolean => Object.values(allowances.under(prefix)).flat().length > 0
    const holdersOf = (prefix: string): ReturnType<Records['all']> =>
      records.all().filter(([, record]) => record.prefix === prefix)
    const prefix = prefixFor(origin.name, origin.id, (wanted) =>
      holdersOf(wanted).some(([id]) => isDeclared(id) || isAllowed(wanted)),
    )
    for (const [id, record] of holdersOf(prefix)) records.tighten({ id, ...record }, { prefix: null })
    records.loosen(origin, { prefix })
  }
}

function inWords({ name, description = '', ...rest }: ChildTool): string {
  const indented = (text: string): string => text.replace(/^/gm, '  ')
  return [JSON.stringify(name), indented(description), indented(JSON.stringify(rest, null, 1))].join('\n')
}
