// Matches paths against the text of a .gitignore, or against a glob in its syntax. A client can write both,
// so no regular expression is made of them: a match costs at most the rule's length times the path's.
import { comparableSegment, matchesName } from '../hide/hide-patterns.ts'
import { type HideRule, parseGitPattern, type Segment, toBytes } from '../hide/hide-syntax.ts'

/** A longer line is skipped, so more is listed or kept. */
export const LONGEST_RULE = 1024

export class IgnoreRules {
  /** The last rule comes first, since it decides. */
  readonly #rules: HideRule[]
  /** Paths arrive folder by folder, so the answer for the latest folder is kept. */
  #latest = { folder: '', isIgnored: false }

  constructor(text: string) {
    const lines = text.split(/\r?\n/).filter((line) => line.length <= LONGEST_RULE)
    this.#rules = lines
      .flatMap(parseGitPattern)
      .map((rule) => ({ ...rule, segments: rule.segments.map((each) => comparableSegment(each, false)) }))
      .reverse()
  }

  /**
   * True if the path or a folder above it is ignored, false if a `!` rule brings it back, and undefined if
   * no rule speaks of it.
   * @param path From the folder of the rules. A folder's path ends in a slash.
   */
  judge(path: string): boolean | undefined {
    const names = toBytes(path).split('/').filter(Boolean)
    const above = names.slice(0, -1)
    const folder = above.join('/')
    if (folder !== this.#latest.folder) {
      const isIgnored = above.some((_, index) => this.#judgeAlone(above.slice(0, index + 1), true))
      this.#latest = { folder, isIgnored }
    }
    return this.#latest.isIgnored || this.#judgeAlone(names, path.endsWith('/'))
  }

  #judgeAlone(names: readonly string[], isFolder: boolean): boolean | undefined {
    const rule = this.#rules.find(
      ({ segments, isFolderOnly }) => (isFolder || !isFolderOnly) && matchesPath(segments, names),
    )
    return rule && !rule.isNegated
  }
}

/**
 * Works from the end, where most rules fail at once. Only the latest `any-folders` is ever tried again,
 * since it can take whatever another could.
 */
function matchesPath(segments: readonly Segment[], names: readonly string[]): boolean {
  let index = segments.length - 1
  let at = names.length - 1
  let retry: { index: number; at: number } | undefined
  while (index >= 0 || at >= 0) {
    const segment = segments[index]
    const name = names[at]
    if (segment === 'any-folders') {
      if (index === 0) return true
      retry = { index: --index, at }
    } else if (segment && name !== undefined && matchesName(segment, name)) {
      index--
      at--
    } else if (retry && retry.at >= 0) {
      index = retry.index
      at = --retry.at
    } else return false
  }
  return true
}
