// One app for each data folder. The lock is on the folder itself, so there is no file to remove or to
// go stale, and it needs no disk space. The system releases it when the process ends.
import { openSync } from 'node:fs'
import { constants } from 'node:os'
import { join } from 'node:path'
import { makePrivateFolder, type Paths } from './paths.ts'

/** False if another process has the lock. A file system that cannot lock a folder, such as NFS, gives true. */
export function lockDataFolder({ data, native }: Pick<Paths, 'data' | 'native'>): boolean {
  makePrivateFolder(data)
  const addon = { exports: {} as { tryLock(descriptor: number): number } }
  process.dlopen(addon, join(native, 'lock.node'))
  return addon.exports.tryLock(openSync(data, 'r')) !== constants.errno.EWOULDBLOCK
}
