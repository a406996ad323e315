// Reads and writes in folders that a run can rearrange at any moment. Nothing here follows a link.
import {
  type BigIntStats,
  constants,
  readdirSync,
  readFile,
  readSync,
  renameSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { foldersBetween, lstatOf } from '../../../core/confinement/guards.ts'
import { makeFolder } from '../../../core/confinement/held/file-formats.ts'
import { NEW_FILE } from '../../../core/confinement/held/formats.ts'
import { at, inFolder, openFile, statOf } from '../../../lib/disk/pinned.ts'
import { newId } from '../../../lib/ids.ts'

/** Undefined unless it is a regular file with no link on the way to it. */
export function fileAt(path: string): BigIntStats | undefined {
  try {
    const stats = statOf(path)
    return stats?.isFile() ? stats : undefined
  } catch {
    return undefined
  }
}

/** The paths from `top` to the first `most` entries below it that are no folders. */
export function filesBelow(top: string, most: number): string[] {
  const [files, folders] = [[] as string[], ['']]
  for (const folder of folders) {
    try {
      for (const entry of inFolder(join(top, folder), (alias) => readdirSync(alias, { withFileTypes: true })))
        (entry.isDirectory() ? folders : files).push(join(folder, entry.name))
    } catch {
      // It is absent or a link, and so holds nothing.
    }
    if (files.length >= most || folders.length >= most) break
  }
  return files.slice(0, most)
}

/** Makes the folders from `root` down to `folder`, in the place of whatever else a run has left there. */
export function clearWay(root: string, folder: string): void {
  for (const step of [...foldersBetween(root, folder), folder]) {
    if (step !== root && lstatOf(step)?.isDirectory() === false) remove(step)
    makeFolder(step)
  }
}

/** Makes the folders that lead to it. The file is either whole or as it was. */
export function put(path: string, content: string | Uint8Array, mode = 0o600): void {
  for (const folder of foldersBetween('/', path)) if (!lstatOf(folder)) makeFolder(folder)
  const staged = `.${newId('new')}`
  try {
    using file = openFile(join(dirname(path), staged), NEW_FILE, mode)
    writeFileSync(file.descriptor, content)
    at(path, (alias) => renameSync(join(dirname(alias), staged), alias))
  } finally {
    remove(join(dirname(path), staged))
  }
}

export function append(path: string, content: string): void {
  using file = openFile(path, constants.O_WRONLY | constants.O_APPEND)
  writeFileSync(file.descriptor, content)
}

export function remove(path: string): void {
  if (lstatOf(path)) at(path, (alias) => unlinkSync(alias))
}

export async function readAll(path: string, mostBytes: number): Promise<Buffer> {
  using file = openFile(path)
  if (file.size > mostBytes) throw new Error(`${basename(path)} is larger than ${mostBytes >> 20} MB`)
  return await promisify(readFile)(file.descriptor)
}

export function readPart(path: string, from: number, mostBytes: number): Buffer {
  using file = openFile(path)
  const bytes = Buffer.alloc(Math.max(0, Math.min(mostBytes, file.size - from)))
  return bytes.subarray(0, readSync(file.descriptor, bytes, 0, bytes.length, from))
}
