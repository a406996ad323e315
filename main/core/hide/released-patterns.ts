// Version 1 read hide patterns as picomatch's globs. What they hid stays hidden until the user confirms.
import picomatch from 'picomatch'

export function releasedMatcher(pattern: string, ignoresCase: boolean): (path: string) => boolean {
  const bare = pattern.normalize().replace(/\/+$/, '')
  const glob = bare.includes('/') ? bare.replace(/^\.?\//, '') : `**/${bare}`
  // With `s`, a line break in a name does not take it out of a pattern's reach.
  const flags = ignoresCase ? 'si' : 's'
  return picomatch([glob || '**', `${glob}/**`], { dot: true, nonegate: true, flags })
}
