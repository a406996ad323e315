// Turns a folder's hide patterns into a Seatbelt filter, from the same parsed rules that the matcher uses.
// Where Seatbelt cannot say exactly the same, the filter hides more.

import type { Hide } from '../../../model/confinement.ts'
import { Failure } from '../../../model/failure.ts'
import { parseHide } from '../../hide/hide-patterns.ts'
import { type HideRule, parsePattern, type Segment, type Token } from '../../hide/hide-syntax.ts'
import {
  afterNames,
  allOf,
  anyOf,
  caseless,
  depthOf,
  escapeRegex,
  except,
  type Filter,
  IS_FOLDER,
  subpaths,
} from './syntax.ts'

/**
 * A negation undoes a pattern only for the same folder, and Seatbelt cannot tie two regular expressions to
 * the same part of a path. So each depth gets a filter of its own. Deeper folders that match stay hidden.
 */
const DEEPEST_NEGATED_FOLDER = 8

const ANY_NAME: Segment = [{ kind: 'star' }]
const BYTES = Array.from({ length: 255 }, (_, index) => index + 1)
const isPrintable = (byte: number): boolean => byte >= 0x20 && byte <= 0x7e

type Shape = readonly Segment[]

export function hideFilter(folder: string, hide: Hide): Filter {
  const lists = parseHide(hide).map(({ prefix, rules, released }) =>
    listFilter(depthOf(folder) - depthOf(prefix), [
      ...rules,
      ...released.flatMap((pattern) => releasedRules(pattern, folder)),
    ]),
  )
  return allOf(...subpaths([folder]), anyOf(lists))
}

function listFilter(rootDepth: number, rules: readonly HideRule[]): Filter {
  const matching = (
    some: readonly HideRule[],
    ending: string,
    shapesOf = (shape: Shape) => [shape],
  ): Filter =>
    afterNames(
      rootDepth,
      some.flatMap(({ segments, isNegated }) => shapesOf(segments).map((each) => regexOf(each, isNegated))),
      ending,
    )
  const itself = (some: readonly HideRule[]): Filter => {
    const withSlash = (isFolderOnly: boolean): HideRule[] =>
      some.filter((each) => each.isFolderOnly === isFolderOnly)
    return anyOf([matching(withSlash(false), '$'), allOf(IS_FOLDER, matching(withSlash(true), '$'))])
  }

  const negatable = rules.slice(0, rules.findLastIndex(({ isNegated }) => isNegated) + 1)
  const belowFolders = Array.from({ length: DEEPEST_NEGATED_FOLDER }, (_, index) =>
    lastMatchHides(negatable, (some) => matching(some, '/', (shape) => withDepth(shape, index + 1))),
  )
  const belowDeeperFolders = matching(
    negatable.filter(({ isNegated }) => !isNegated),
    '/',
    (shape) => withDepth(shape, DEEPEST_NEGATED_FOLDER + 1, true),
  )
  const belowTheRest = matching(rules.slice(negatable.length), '/')
  return anyOf([lastMatchHides(rules, itself), ...belowFolders, belowDeeperFolders, belowTheRest])
}

function lastMatchHides(rules: readonly HideRule[], matching: (some: HideRule[]) => Filter): Filter {
  let hidden: Filter = null
  let start = 0
  for (const [index, { isNegated }] of rules.entries()) {
    if (rules[index + 1]?.isNegated === isNegated) continue
    const matched = matching(rules.slice(start, index + 1))
    hidden = isNegated ? except(hidden, matched) : anyOf([hidden, matched])
    start = index + 1
  }
  return hidden
}

/** The ways in which the shape matches a path of exactly `depth` names, or of at least that many. */
function withDepth(shape: Shape, depth: number, orDeeper = false): Shape[] {
  const spare = depth - shape.filter((segment) => segment !== 'any-folders').length
  if (spare <= 0 && orDeeper) return [shape]
  if (spare < 0) return []
  const at = shape.indexOf('any-folders')
  if (at < 0) return spare === 0 ? [shape] : []
  return Array.from({ length: spare + 1 }).flatMap((_, count) => {
    const head = [...shape.slice(0, at), ...Array<Segment>(count).fill(ANY_NAME)]
    return withDepth(shape.slice(at + 1), depth - head.length, orDeeper).map(
      (tail): Shape => (orDeeper ? [...head, 'any-folders', ...tail] : [...head, ...tail]),
    )
  })
}

function regexOf(shape: Shape, isNegated: boolean): string {
  const parts = shape.map((segment) =>
    segment === 'any-folders'
      ? '([^/]+/)*'
      : `${segment.map((token) => tokenRegex(token, isNegated)).join('')}/`,
  )
  return parts.join('').slice(0, -1)
}

function tokenRegex(token: Token, isNegated: boolean): string {
  // The matcher hides a name if either its own spelling or the composed one is hidden.
  if (token.kind === 'text') return caseless(token.text, isNegated ? [] : ['NFD'])
  if (token.kind !== 'class') return token.kind === 'star' ? '[^/]*' : '[^/]'

  const isListed = (byte: number): boolean =>
    token.ranges.some(([first, last]) => byte >= first && byte <= last)
  const has = (byte: number): boolean => {
    const isLetter = /[a-z]/i.test(String.fromCharCode(byte))
    return (isListed(byte) || (isLetter && isListed(byte ^ 0x20))) !== token.isNegated
  }
  const members = String.fromCharCode(...BYTES.filter((byte) => isPrintable(byte) && has(byte)))
  // Single bytes outside printable ASCII cannot be written in a profile, so they count all together.
  const others = BYTES.filter((byte) => !isPrintable(byte))
  const plain = members.replace(/[-/[\\\]^]/g, '')
  const choices = [
    ...(plain ? [`[${plain}]`] : []),
    ...(members.match(/[-[\\\]^]/g) ?? []).map(escapeRegex),
    ...((isNegated ? others.every(has) : others.some(has)) ? ['[^ -~]'] : []),
  ]
  // No path has two slashes in a row.
  return `(${choices.join('|') || '//'})`
}

/** A pattern of version 1, in today's syntax. Its `?` stood for a character, which may be several bytes. */
function releasedRules(pattern: string, folder: string): HideRule[] {
  if (/[[\]()\\]/.test(pattern))
    throw new Failure(
      'unavailable',
      `The command did not run, because macOS cannot enforce the hide pattern ${pattern} of ${folder}. It was saved by an earlier release, which read brackets, parentheses and backslashes differently. The user must replace it under Allowlist with other patterns that hide the same files.`,
    )
  const bare = pattern.normalize().replace(/\/+$/, '')
  const glob = bare.includes('/') ? bare.replace(/^\.?\//, '') : `**/${bare || '*'}`
  return parsePattern(
    `/${glob
      .replace(/\/\*\*$/, '')
      .replaceAll('?', '?*')
      .replaceAll(' ', '\\ ')}`,
  )
}
