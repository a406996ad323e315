// Untested. macOS has no path for a descriptor's children, so only `open` is free of races here:
// a rename, a removal or a listing follows its folder's check by some microseconds.
import { closeSync, constants, fchmodSync, openSync, renameSync } from 'node:fs'
import type { System } from './system.ts'

/** Refuses a symlink anywhere in the path. macOS 11 and later. */
const O_NOFOLLOW_ANY = 0x20000000

export const darwin: System = {
  inFolder(folder, use) {
    closeSync(openSync(folder, constants.O_DIRECTORY | O_NOFOLLOW_ANY))
    return use(folder)
  },
  noFollow: O_NOFOLLOW_ANY,
  replace: renameSync,
  chmod(path, mode) {
    const descriptor = openSync(path, constants.O_NONBLOCK | O_NOFOLLOW_ANY)
    try {
      fchmodSync(descriptor, mode)
    } finally {
      closeSync(descriptor)
    }
  },
}
