// Decides what a folder's `hide` patterns hide, for the file tools, the sandbox, search and checkpoints.
// Patterns mean what they mean in .gitignore. Matching takes time in proportion to the length of the
// pattern times that of the path, since a client chooses the names.

import type { Hide, HideList } from '../../model/confinement.ts'
import type { Platform } from '../../model/platform.ts'
import { type HideRule, parsePattern, type Segment, type Token, toBytes } from './hide-syntax.ts'
import { releasedMatcher } from './released-patterns.ts'

export interface ParsedList {
  /** Goes before a path from the folder. Empty, or names with slashes between them. */
  prefix: string
  /** For each folder on the way and then the path itself, the last rule that matches decides. */
  rules: readonly HideRule[]
  /** Patterns that hide what they hid in version 1. They have no negation and no order. */
  released: readonly string[]
}

type Matcher = (path: string, isFolder: boolean) => boolean

const matchers = { linux: new WeakMap<Hide, Matcher>(), darwin: new WeakMap<Hide, Matcher>() }

export function listsOf(hide: Hide): HideList[] {
  const patterns = hide.filter((entry) => typeof entry === 'string')
  return [
    ...(patterns.length > 0 ? [{ patterns }] : []),
    ...hide.filter((entry) => typeof entry !== 'string'),
  ]
}

export function parseHide(hide: Hide): ParsedList[] {
  return listsOf(hide).flatMap(({ patterns, prefix = '', isReleased }): ParsedList[] => {
    if (isReleased) return [{ prefix, rules: [], released: patterns }]
    // `é` is one character or two, depending on what saved the pattern.
    const composed = patterns.map((pattern) => pattern.normalize())
    const spellings = composed.join() === patterns.join() ? [patterns] : [patterns, composed]
    return spellings.map((each) => ({ prefix, rules: each.flatMap(parsePattern), released: [] }))
  })
}

/**
 * @param path Relative to the folder.
 * @param isFolder Decides whether a pattern that ends in a slash applies. Left out, the path is hidden
 * if either a file or a folder of that name would be.
 */
export function isHiddenBy(hide: Hide, path: string, platform: Platform, isFolder?: boolean): boolean {
  if (hide.length === 0) return false
  const matcher = matchers[platform].get(hide) ?? compile(hide, platform === 'darwin')
  matchers[platform].set(hide, matcher)
  return isFolder === undefined ? matcher(path, true) || matcher(path, false) : matcher(path, isFolder)
}

/** What two entries for one folder hide together. */
export function mergeHide(first: Hide, second: Hide): Hide {
  return first.length === 0 ? second : [...first, ...listsOf(second)]
}

/** The same patterns for a folder inside their own. @param way From their folder to that one. */
export function hideBelow(hide: Hide, way: string): Hide {
  if (way === '') return hide
  return listsOf(hide).map((list) => ({ ...list, prefix: list.prefix ? `${list.prefix}/${way}` : way }))
}

function compile(hide: Hide, ignoresCase: boolean): Matcher {
  const lists = parseHide(hide).map(({ prefix, rules, released }) => ({
    prefix,
    rules: rules.map((rule) => ({
      ...rule,
      segments: rule.segments.map((segment) => comparableSegment(segment, ignoresCase)),
    })),
    released: released.map((pattern) => releasedMatcher(pattern, ignoresCase)),
  }))
  return (path, isFolder) =>
    lists.some(({ prefix, rules, released }) => {
      const whole = prefix && path ? `${prefix}/${path}` : prefix || path
      if (whole === '') return false
      const composed = whole.normalize()
      return (
        hides(rules, comparable(whole, ignoresCase), isFolder) ||
        (composed !== whole && hides(rules, comparable(composed, ignoresCase), isFolder)) ||
        released.some((matches) => matches(composed))
      )
    })
}

function comparable(text: string, ignoresCase: boolean): string {
  return toBytes(ignoresCase ? text.toLowerCase() : text)
}

export function comparableSegment(segment: Segment, ignoresCase: boolean): Segment {
  if (segment === 'any-folders') return segment
  return segment.map((token): Token => {
    if (token.kind === 'text') return { ...token, text: comparable(token.text, ignoresCase) }
    if (token.kind !== 'class' || !ignoresCase) return token
    // Names are compared in lower case, so the capitals of each range are added in lower case.
    const lowered = token.ranges.map(([first, last]): [number, number] => [
      Math.max(first, 0x41) + 0x20,
      Math.min(last, 0x5a) + 0x20,
    ])
    return { ...token, ranges: [...token.ranges, ...lowered] }
  })
}

/** As in git, nothing comes back into sight below a hidden folder. */
function hides(rules: readonly HideRule[], path: string, isFolder: boolean): boolean {
  const names = path.split('/')
  const isHiddenAt: boolean[] = []
  for (const { segments, isNegated, isFolderOnly } of rules)
    for (const depth of matchingDepths(segments, names))
      if (!isFolderOnly || isFolder || depth < names.length) isHiddenAt[depth] = !isNegated
  return isHiddenAt.includes(true)
}

/** Each number of leading names that the segments match, in rising order. */
function matchingDepths(segments: readonly Segment[], names: readonly string[]): number[] {
  let depths = [0]
  for (const segment of segments) {
    const next: number[] = []
    if (segment === 'any-folders')
      for (let depth = depths[0] ?? names.length; depth < names.length; depth++) next.push(depth)
    else
      for (const depth of depths) {
        const name = names[depth]
        if (name !== undefined && matchesName(segment, name)) next.push(depth + 1)
      }
    depths = next
  }
  return depths
}

/** Only the latest star is ever tried again, since it can take whatever an earlier star could. */
export function matchesName(tokens: readonly Token[], name: string): boolean {
  let [index, at, afterStar, starEnd] = [0, 0, -1, 0]
  while (index < tokens.length || at < name.length) {
    const token = tokens[index]
    if (token?.kind === 'star') {
      afterStar = ++index
      starEnd = at
    } else if (token && at < name.length && matchesAt(token, name, at)) {
      at += token.kind === 'text' ? token.text.length : 1
      index++
    } else if (afterStar >= 0 && starEnd < name.length) {
      index = afterStar
      at = ++starEnd
    } else return false
  }
  return true
}

function matchesAt(token: Token, name: string, at: number): boolean {
  if (token.kind === 'text') return name.startsWith(token.text, at)
  if (token.kind !== 'class') return true
  const byte = name.charCodeAt(at)
  return token.ranges.some(([first, last]) => byte >= first && byte <= last) !== token.isNegated
}
