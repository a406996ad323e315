// The start and the end of stdout and stderr, for the reply to the call that ran the command.
import {
  EXCERPT_BYTES,
  endLine,
  firstThatFit,
  gapLine,
  lastThatFit,
  REPLY_BYTES,
  sizeInReply,
  withoutPartialStart,
} from './fitting.ts'
import { Tail } from './tail.ts'

const HEAD_SHARE = 0.4
/** A cut moves to a line's end if one is this near. */
const LINE_REACH = 200
const NEWLINE = 10

export class Excerpt {
  readonly #streams = { 1: new HeadAndTail(), 2: new HeadAndTail() }

  append(descriptor: 1 | 2, bytes: Uint8Array): void {
    this.#streams[descriptor].append(bytes)
  }

  render(): { stdout: string; stderr: string; omitted: number } {
    const { 1: out, 2: err } = this.#streams
    const [outSize, errSize] = [out.size(), err.size()]
    if (outSize + errSize <= REPLY_BYTES) return { stdout: out.whole(), stderr: err.whole(), omitted: 0 }

    // A flood on one stream leaves room for the few lines on the other, which tend to say what went wrong.
    const errRoom = Math.min(errSize, Math.max(EXCERPT_BYTES / 2, EXCERPT_BYTES - outSize))
    const [stdout, stderr] = [out.within(EXCERPT_BYTES - errRoom), err.within(errRoom)]
    return { stdout: stdout.text, stderr: stderr.text, omitted: stdout.omitted + stderr.omitted }
  }
}

class HeadAndTail {
  readonly #tail = new Tail(REPLY_BYTES)
  /** Null while the tail holds everything. */
  #head: Buffer | null = null
  #length = 0

  append(bytes: Uint8Array): void {
    this.#length += bytes.length
    if (this.#length > REPLY_BYTES) this.#head ??= Buffer.concat([this.#tail.bytes, bytes], REPLY_BYTES)
    this.#tail.append(bytes)
  }

  size(): number {
    return this.#head ? this.#length : sizeInReply(this.#tail.bytes)
  }

  whole(): string {
    return this.#tail.bytes.toString()
  }

  within(room: number): { text: string; omitted: number } {
    if (this.size() <= room) return { text: this.whole(), omitted: 0 }
    const headRoom = Math.floor(room * HEAD_SHARE)
    let head = firstThatFit(this.#head ?? this.#tail.bytes, headRoom)
    let tail = lastThatFit(withoutPartialStart(this.#tail.bytes), room - headRoom)
    const headEnd = head.lastIndexOf(NEWLINE) + 1
    if (headEnd > 0 && head.length - headEnd < LINE_REACH) head = head.subarray(0, headEnd)
    const tailStart = tail.indexOf(NEWLINE) + 1
    if (tailStart < LINE_REACH) tail = tail.subarray(tailStart)
    const omitted = this.#length - head.length - tail.length
    return { text: endLine(head.toString()) + gapLine(omitted) + tail.toString(), omitted }
  }
}
