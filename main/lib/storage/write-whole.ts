import { writeFileSync } from 'node:fs'
import writeFileAtomic from 'write-file-atomic'

/** Replaces a file with all of `content`, or throws and leaves it as it was. */
export function writeWhole(
  path: string,
  content: string | Uint8Array,
  options: { mode?: number; fsync?: boolean } = {},
): void {
  // The library writes once and ignores the count, so on a nearly full disk it would put a cut-off
  // file in place. Node's own function goes on until all is written, or throws.
  writeFileAtomic.sync(path, '', { ...options, tmpfileCreated: (staged) => writeFileSync(staged, content) })
}
