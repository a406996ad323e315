// A folder's `hide` patterns, which read like lines of .gitignore: one without a slash matches a name
// at any depth, one with a slash starts at the folder, and a matching folder hides all that it holds.

import picomatch from 'picomatch'
import type { Platform } from '../platform.ts'

const MOST_COMPILED = 1000
const compiled = new Map<string, (path: string) => boolean>()

/** @param path Relative to the folder. */
export function isHiddenBy(patterns: readonly string[], path: string, platform: Platform): boolean {
  // With `s`, a line break in a name does not take it out of a pattern's reach.
  const flags = platform === 'darwin' ? 'si' : 's'
  return path !== '' && patterns.some((pattern) => matcherOf(pattern, flags)(path.normalize()))
}

function matcherOf(pattern: string, flags: string): (path: string) => boolean {
  const key = `${flags}/${pattern}`
  let matcher = compiled.get(key)
  if (!matcher) {
    const bare = pattern.normalize().replace(/\/+$/, '')
    const glob = bare.includes('/') ? bare.replace(/^\.?\//, '') : `**/${bare}`
    matcher = picomatch([glob || '**', `${glob}/**`], { dot: true, nonegate: true, flags })
    if (compiled.size >= MOST_COMPILED) compiled.clear()
    compiled.set(key, matcher)
  }
  return matcher
}
