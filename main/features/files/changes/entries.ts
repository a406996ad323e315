// Describes what is at a path, and compares that with what a step expects.
import { type BigIntStats, readlinkSync } from 'node:fs'
import { MAX_TEXT_BYTES, sizeInWords } from '../../../core/files/limits.ts'
import { chunksAt, hashOf, readAt } from '../../../lib/disk/bytes.ts'
import { at, modeOf, openFile, openIfThere, statOf } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import type { Entry, Step } from './change.ts'

export interface WholeFile {
  bytes: Buffer
  stats: BigIntStats
}

/** Null if there is no such file. */
export async function readWhole(path: string): Promise<WholeFile | null> {
  using file = openIfThere(path)
  if (!file) return null
  if (file.size > MAX_TEXT_BYTES) {
    throw new Failure(
      'too_large',
      `${path} has ${sizeInWords(file.size)}, and file tools rewrite ${sizeInWords(MAX_TEXT_BYTES)} at most. Use the shell for it.`,
    )
  }
  return { bytes: await readAt(file.descriptor, 0, file.size), stats: file.stats }
}

export async function hashOfFile(path: string): Promise<string> {
  using file = openFile(path)
  return await hashOf(chunksAt(file.descriptor, 0, file.size))
}

export function targetOf(link: string): string {
  return at(link, (alias) => readlinkSync(alias))
}

/** Modes aside. */
export async function holds(path: string, entry: Entry | null): Promise<boolean> {
  const stats = statOf(path)
  if (!stats || !entry) return !stats && !entry
  if (entry.kind === 'folder') return stats.isDirectory()
  if (entry.kind === 'link') return stats.isSymbolicLink() && targetOf(path) === entry.target
  return (
    stats.isFile() &&
    Number(stats.size) === entry.content.size &&
    (await hashOfFile(path)) === entry.content.hash
  )
}

/** Whether the disk is as this step left it. */
export async function isAsLeft(step: Step): Promise<boolean> {
  if (step.op === 'move') {
    const stats = statOf(step.to)
    if (!stats || statOf(step.path)) return false
    return step.hash
      ? stats.isFile() && (await hashOfFile(step.to)) === step.hash
      : stats.isDirectory() === step.isFolder
  }
  const hasMode = (mode: number): boolean => {
    const stats = statOf(step.path)
    return stats !== undefined && modeOf(stats) === mode
  }
  if (step.op === 'mode') return hasMode(step.after)
  const { path, before, after } = step
  if (before?.kind === 'file' && after?.kind === 'file' && before.mode !== after.mode && !hasMode(after.mode))
    return false
  return holds(path, after)
}
