import {
  chmodSync,
  close,
  closeSync,
  constants,
  fstatSync,
  openSync,
  readlinkSync,
  renameSync,
} from 'node:fs'
import { doNothing } from '../diagnostics.ts'
import { type System, systemError } from './system.ts'

/** Names a file without opening it, so it needs no permission and wakes no device. */
const O_PATH = 0o10000000

function holding<T>(path: string, flags: number, use: (alias: string, descriptor: number) => T): T {
  const descriptor = openSync(path, O_PATH | flags)
  try {
    return use(`/proc/self/fd/${descriptor}`, descriptor)
  } finally {
    closeSync(descriptor)
  }
}

export const linux: System = {
  inFolder: (folder, use) =>
    holding(folder, constants.O_DIRECTORY, (alias) => {
      if (readlinkSync(alias) !== folder) throw systemError('ELOOP')
      return use(alias)
    }),
  noFollow: constants.O_NOFOLLOW,
  replace(from, to) {
    // Whoever lets go of a file last frees its blocks, which takes longer than the rename, and long for a large one.
    const old = openSync(to, O_PATH | constants.O_NOFOLLOW)
    try {
      renameSync(from, to)
    } finally {
      close(old, doNothing)
    }
  },
  chmod: (path, mode) =>
    holding(path, constants.O_NOFOLLOW, (alias, descriptor) => {
      if (fstatSync(descriptor).isSymbolicLink()) throw systemError('ELOOP')
      chmodSync(alias, mode)
    }),
}
