// The only way from a decided path to the disk. Each operation goes through its folder's checked
// descriptor and follows no symlink, so one swapped in after the decision leads nowhere.
import { accessSync, type BigIntStats, closeSync, constants, fstatSync, lstatSync, openSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { errnoOf, Failure, messageOf, toFailure } from '../../model/failure.ts'
import { systemError } from './system.ts'
import { darwin } from './system-darwin.ts'
import { linux } from './system-linux.ts'

// These are the running kernel's own flags and paths, which no other system's could stand in for.
const system = process.platform === 'darwin' ? darwin : linux

const TROUBLE: Record<string, string> = {
  ENOENT: 'does not exist. Check the name with fs_list.',
  ENOTDIR: 'does not exist: a part of that path is not a folder.',
  EACCES: 'is closed to this user by its permissions, or by those of its folder.',
  EPERM: 'is closed to this user by its owner or its attributes.',
  EROFS: 'is on a read-only file system.',
  EEXIST: 'already exists. Choose another name, or delete it first.',
  ENOTEMPTY: 'has gained files meanwhile. List it again.',
  EISDIR: 'is a folder. Use fs_list.',
  ENAMETOOLONG: 'is too long a name for the file system.',
  ENOSPC: 'cannot be written: the disk is full. Free some space and try again.',
  EDQUOT: 'cannot be written: the disk quota is used up. Free some space and try again.',
}

/** Puts a system error in words, with the real path in place of the descriptor's. */
export function explain(error: unknown, path: string): Failure {
  if (error instanceof Failure) return error
  const errno = errnoOf(error) ?? ''
  if (errno === 'ELOOP') {
    const message = `${path} leads through a symlink that loops, or that appeared after the call was decided. Check the path and call again.`
    return new Failure('conflict', message, { cause: error })
  }
  const trouble = TROUBLE[errno] ?? `cannot be used (${errno || messageOf(error)}).`
  return new Failure(toFailure(error).code, `${path} ${trouble}`, { cause: error })
}

/** Whether a Failure from this module came from one of these system errors. */
export function causedBy(error: unknown, ...errnos: string[]): boolean {
  return error instanceof Failure && errnos.includes(errnoOf(error.cause) ?? '')
}

export function inFolder<T>(folder: string, use: (alias: string) => T): T {
  try {
    return system.inFolder(folder, use)
  } catch (error) {
    throw explain(error, folder)
  }
}

/** `use` must be synchronous, and must not follow a symlink at the name that it is given. */
export function at<T>(path: string, use: (alias: string) => T): T {
  try {
    return system.inFolder(dirname(path), (alias) => use(`${alias}/${basename(path)}`))
  } catch (error) {
    throw explain(error, path)
  }
}

function unlessMissing<T>(use: () => T): T | undefined {
  try {
    return use()
  } catch (error) {
    if (causedBy(error, 'ENOENT')) return undefined
    throw error
  }
}

export function statOf(path: string): BigIntStats | undefined {
  return unlessMissing(() => at(path, (alias) => lstatSync(alias, { bigint: true, throwIfNoEntry: false })))
}

export function statOfExisting(path: string): BigIntStats {
  return at(path, (alias) => lstatSync(alias, { bigint: true }))
}

/** Differs once a file has been saved or replaced. */
export function stampOf(stats: BigIntStats | undefined): string {
  if (!stats) return 'absent'
  return stats.isDirectory() ? `${stats.ino}` : `${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeNs}`
}

export function modeOf(stats: BigIntStats): number {
  return Number(stats.mode) & 0o7777
}

export function setMode(path: string, mode: number): void {
  at(path, (alias) => system.chmod(alias, mode))
}

/** Renames a file of the same folder over `path`. */
export function replaceWith(name: string, path: string): void {
  at(path, (alias) => system.replace(`${dirname(alias)}/${name}`, alias))
}

export function isWritable(path: string): boolean {
  try {
    at(path, (alias) => accessSync(alias, constants.W_OK))
    return true
  } catch {
    return false
  }
}

export interface OpenFile extends Disposable {
  descriptor: number
  stats: BigIntStats
  size: number
}

export function notAFile(path: string, stats: BigIntStats): Failure {
  if (stats.isSymbolicLink()) return explain(systemError('ELOOP'), path)
  const what = stats.isDirectory() ? 'a folder, not a file' : 'a pipe, a socket or a device, not a file'
  return new Failure('invalid_input', `${path} is ${what}.${stats.isDirectory() ? ' Use fs_list.' : ''}`)
}

/** Opens a regular file, and nothing else. */
export function openFile(path: string, flags: number = constants.O_RDONLY, mode?: number): OpenFile {
  const descriptor = at(path, (alias) => {
    // Merely opening a pipe or a device has effects, such as releasing the pipe's writer.
    const seen = lstatSync(alias, { bigint: true, throwIfNoEntry: false })
    if (seen && !seen.isFile()) throw notAFile(path, seen)
    return openSync(alias, flags | system.noFollow | constants.O_NONBLOCK | constants.O_NOCTTY, mode)
  })
  const stats = fstatSync(descriptor, { bigint: true })
  if (!stats.isFile()) {
    closeSync(descriptor)
    throw notAFile(path, stats)
  }
  return { descriptor, stats, size: Number(stats.size), [Symbol.dispose]: () => closeSync(descriptor) }
}

export function openIfThere(path: string): OpenFile | undefined {
  return unlessMissing(() => openFile(path))
}
