// What hide patterns match in a folder now, for the dialog in which the user types them.
import type { Dirent } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import type { HidePreview, Matches } from '../../../preload/contract/hide-preview.ts'
import type { Hide } from '../../model/confinement.ts'
import { isNegation } from '../hide/hide-changes.ts'
import { isHiddenBy } from '../hide/hide-patterns.ts'
import { hasTooManyAlternatives, MOST_ALTERNATIVES, parsePattern } from '../hide/hide-syntax.ts'
import type { Paths } from '../host/paths.ts'
import { spellingsOf } from './folders.ts'

const MOST_ENTRIES = 100_000
const MOST_EXAMPLES = 5
const MOST_REVEALED = 200
const PAUSE_EVERY_ENTRIES = 200
/** Searched last, so that they cannot use up the limit. */
const BULKY = new Set(['.git', 'node_modules'])

export interface HideDraft {
  /** The folder as typed, made absolute, and its real path. */
  typed: string
  real: string
  patterns: readonly string[]
  /** The saved patterns that still have their first reading. */
  released: readonly string[]
}

export async function previewHide(
  { typed, real, patterns, released }: HideDraft,
  { home, platform }: Pick<Paths, 'home' | 'platform'>,
  signal?: AbortSignal,
): Promise<HidePreview> {
  const spelled = (pattern: string): string[] => spellingsOf(pattern, [typed, real], home)
  const none = (): Matches => ({ count: 0, examples: [] })
  const hide = patterns.flatMap(spelled)
  const before: Hide = [{ patterns: released.flatMap(spelled), isReleased: true }]
  const rows = patterns.map((pattern) => ({
    // Without its sign, a negation matches what it could bring back.
    alone: spelled(pattern).map((each) => each.replace(/^!([!#]?)/, (_, first) => first && `\\${first}`)),
    view: { pattern, isNegation: isNegation(pattern), matches: none(), advice: adviceOn(pattern) },
  }))
  const preview: HidePreview = {
    patterns: rows.map(({ view }) => view),
    links: none(),
    revealed: released.length > 0 ? none() : null,
    isPartial: false,
  }

  const queue = ['']
  const bulky: string[] = []
  let seen = 0
  for (let folder = queue.shift(); folder !== undefined; folder = queue.shift() ?? bulky.shift()) {
    const entries = await readdir(join(real, folder), { withFileTypes: true }).catch((): Dirent[] => [])
    for (const entry of entries) {
      if (++seen > MOST_ENTRIES || signal?.aborted) return { ...preview, isPartial: true }
      if (seen % PAUSE_EVERY_ENTRIES === 0) await setImmediate()
      const path = join(folder, entry.name)
      const isFolder = entry.isDirectory()
      const isIn = (list: Hide): boolean => isHiddenBy(list, path, platform, isFolder)
      const add = (matches: Matches, most = MOST_EXAMPLES): void => {
        if (matches.count++ < most) matches.examples.push(isFolder ? `${path}/` : path)
      }
      const isHidden = isIn(hide)
      for (const { alone, view } of rows) if (view.isNegation !== isHidden && isIn(alone)) add(view.matches)
      if (isHidden && entry.isSymbolicLink()) add(preview.links)
      if (preview.revealed && !isHidden && isIn(before)) add(preview.revealed, MOST_REVEALED)
      if (isFolder && !isHidden) (BULKY.has(entry.name) ? bulky : queue).push(path)
    }
  }
  return preview
}

/** Names the mistakes that would leave in sight what the user meant to hide. */
function adviceOn(pattern: string): string | null {
  if (pattern.startsWith('#')) return 'This is a comment. To match a name that starts with #, write \\#.'
  if (hasTooManyAlternatives(pattern))
    return `This has more than ${MOST_ALTERNATIVES} alternatives, so it ${isNegation(pattern) ? 'has no effect' : 'hides everything'}.`
  if (parsePattern(pattern).length === 0)
    return 'This is malformed, so it matches nothing. Look for a [ without its ], or a doubled slash.'
  if (/[,;]|\s[*.]/.test(pattern.replace(/\\.|\{.*\}|\[.*\]/g, '_')))
    return 'This is read as one name. If you mean several patterns, put each on a line of its own.'
  if (/[@+?*!]\(.*\)|\(.*\|.*\)/.test(pattern))
    return 'Parentheses and | are plain characters. For alternatives, write {a,b}.'
  if (/^(["']).*\1$/.test(pattern)) return 'The quotation marks are read as part of the name.'
  return null
}
