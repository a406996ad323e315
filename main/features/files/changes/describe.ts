// Puts a change's steps before the user as diffs.

import { nameInDiff } from '../../../core/files/diff.ts'
import { clip } from '../../../core/files/encoding.ts'
import { MAX_DIFF_CHARS, MAX_TEXT_BYTES, sizeInWords } from '../../../core/files/limits.ts'
import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { costOf, type TextWorker } from '../text/text-worker.ts'
import type { Entry, Step } from './change.ts'
import type { ChangeFile } from './pack.ts'

export interface Diff {
  diff: string
  isCut: boolean
}

export function diffFiles(
  worker: TextWorker,
  name: string,
  before: Buffer | null,
  after: Buffer | null,
): Promise<string> {
  return worker.run(costOf(before?.length ?? 0, after?.length), 'diff', name, before, after)
}

export function modeLine(name: string, before: number, after: number): string {
  return before === after
    ? ''
    : `Mode of ${nameInDiff(name)}: ${before.toString(8)} to ${after.toString(8)}\n`
}

export async function describeSteps(
  steps: readonly Step[],
  pack: ChangeFile,
  worker: TextWorker,
  nameOf: (path: string) => string,
): Promise<Diff> {
  const pace = new TimeSlicer()
  let diff = ''
  for (const step of steps) {
    await pace.step()
    diff += await describeStep(step, pack, worker, nameOf)
    if (diff.length > MAX_DIFF_CHARS) return { diff: clip(diff, MAX_DIFF_CHARS), isCut: true }
  }
  return { diff, isCut: false }
}

export async function describeStep(
  step: Step,
  pack: ChangeFile,
  worker: TextWorker,
  nameOf: (path: string) => string,
): Promise<string> {
  const bytesOf = async (entry: Entry | null): Promise<Buffer | null> =>
    entry?.kind === 'file' ? pack.bytes(entry.content) : null
  const name = nameOf(step.path)
  const label = nameInDiff(name)
  if (step.op === 'move') return `Move ${label} to ${nameInDiff(nameOf(step.to))}\n`
  if (step.op === 'mode') return modeLine(name, step.before, step.after)
  const { before, after } = step
  const entry = after ?? before
  const verb = after ? 'Create' : 'Delete'
  if (!entry || step.implied) return ''
  if (entry.kind === 'folder') return `${verb} the folder ${label}\n`
  if (entry.kind === 'link') return `${verb} the symlink ${label} to ${nameInDiff(entry.target)}\n`
  if (entry.content.size > MAX_TEXT_BYTES) return `${verb} ${label} (${sizeInWords(entry.content.size)})\n`
  const mode = before?.kind === 'file' ? modeLine(name, before.mode, entry.mode) : ''
  return mode + (await diffFiles(worker, name, await bytesOf(before), await bytesOf(after)))
}
