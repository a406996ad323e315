import type { Platform } from '../../model/platform.ts'

const RAISE_SCORE = '{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; exec "$@"'

/** A program that becomes `argv`. When memory runs out, Linux ends it and its descendants before any other. */
export function firstToGo(platform: Platform, argv: readonly string[]): readonly string[] {
  return platform === 'linux' ? ['/bin/sh', '-c', RAISE_SCORE, 'sh', ...argv] : argv
}
