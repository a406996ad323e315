// Cuts a stream into lines of bounded size, and carries on after one that is too long.

export const MOST_MESSAGE_BYTES = 16 * 1024 * 1024
/** How much is kept of each end of a line that is too long. */
const KEPT_BYTES = 1024
const LINE_END = 0x0a

export interface LineListener {
  onLine(line: string): void
  onTooLong(head: string, tail: string): void
}

/** Gives the function that takes the stream's chunks. Blank lines are skipped. */
export function splitLines(listener: LineListener, mostBytes = MOST_MESSAGE_BYTES): (chunk: Buffer) => void {
  let parts: Buffer[] = []
  let size = 0
  let head: string | null = null

  function add(part: Buffer): void {
    parts.push(part)
    size += part.length
    if (size <= mostBytes) return
    const whole = Buffer.concat(parts)
    head ??= whole.toString('utf8', 0, KEPT_BYTES)
    parts = [whole.subarray(-KEPT_BYTES)]
  }

  function finish(): void {
    const line = String(parts.length === 1 ? parts[0] : Buffer.concat(parts)).trim()
    if (head !== null) listener.onTooLong(head, line)
    else if (line) listener.onLine(line)
    parts = []
    size = 0
    head = null
  }

  return (chunk) => {
    let start = 0
    for (let end = chunk.indexOf(LINE_END); end >= 0; end = chunk.indexOf(LINE_END, start)) {
      add(chunk.subarray(start, end))
      finish()
      start = end + 1
    }
    if (start < chunk.length) add(chunk.subarray(start))
  }
}
