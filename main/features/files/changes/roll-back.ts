// Takes back a change that an error or a crash stopped partway. It restores only what is as the
// change left it, so nothing that was saved since is lost.
import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { causedBy } from '../../../lib/disk/pinned.ts'
import { inverseOf, type Step } from './change.ts'
import { isAsLeft, readWhole } from './entries.ts'
import type { ChangeFile } from './pack.ts'
import { Writer, type WriterParts } from './writer.ts'

/** Whether the file is at some point of a write in place, which grows it, overwrites it, then cuts it. */
async function isTorn(step: Step, pack: ChangeFile): Promise<boolean> {
  if (step.op !== 'put' || step.before?.kind !== 'file' || step.after?.kind !== 'file') return false
  const now = (await readWhole(step.path))?.bytes
  const [before, after] = [await pack.bytes(step.before.content), await pack.bytes(step.after.content)]
  if (!now || now.length < before.length || now.equals(before)) return false
  let written = 0
  while (written < after.length && now[written] === after[written]) written++
  const grown = Buffer.concat([before, after.subarray(before.length)])
  return now.subarray(written).equals(grown.subarray(written, now.length))
}

/** Gives the paths that it could not restore. */
export async function rollBack(
  all: readonly Step[],
  begun: readonly Step[],
  parts: WriterParts,
): Promise<string[]> {
  const pace = new TimeSlicer()
  const writer = new Writer(parts)
  const stuck: string[] = []
  for (const [index, step] of all.entries()) {
    await pace.step()
    try {
      if (step.op === 'put' && step.after?.kind === 'file') writer.unstage(step, index)
    } catch {
      // Its folder is out of reach, which is usually why the change stopped.
    }
  }
  for (const step of begun.toReversed()) {
    try {
      const wasTorn = !(await isAsLeft(step))
      if (wasTorn && !(await isTorn(step, parts.pack))) continue
      const keepsInode = (path: string): boolean => wasTorn || parts.keepsInode(path)
      await new Writer({ ...parts, keepsInode }).take([inverseOf(step)], new Map(), pace)
    } catch (error) {
      if (!causedBy(error, 'ENOTEMPTY')) stuck.push(step.path)
    }
  }
  return stuck
}
