import { firstThatFit, REPLY_BYTES, withoutPartialEnd, withoutPartialStart } from './fitting.ts'
import type { Output } from './spool.ts'

export interface Page {
  text: string
  /** Past `from` where the output there was not kept. */
  start: number
  /** Where the next page starts. */
  end: number
}

/** @param growing Whether more may come, so that a character cut off at the very end is held back. */
export function readPage(output: Output, from: number, growing: boolean, room = REPLY_BYTES): Page {
  const read = output.read(from, room)
  const aligned = read.start === from ? read.bytes : withoutPartialStart(read.bytes)
  const start = read.start + read.bytes.length - aligned.length
  const reachesEnd = start + aligned.length === output.length
  const continues = reachesEnd ? growing : read.bytes.length === room
  const bytes = firstThatFit(continues ? withoutPartialEnd(aligned) : aligned, room)
  return { text: bytes.toString(), start, end: start + bytes.length }
}

/** The position `distance` bytes before `end`, moved on to the start of a character. */
export function positionBefore(output: Output, end: number, distance: number): number {
  const { start, bytes } = output.read(Math.max(0, end - distance), 3)
  return start + bytes.length - withoutPartialStart(bytes).length
}
