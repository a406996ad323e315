// Reads and merges git's index. It knows versions 2 and 3 with SHA-1, and gives null for any other.
import { hash } from 'node:crypto'

const HEADER_BYTES = 12
const CHECKSUM_BYTES = 20
const MODE_AT = 24
const ID_AT = 40
const FLAGS_AT = 60
const EXTENDED = 0x4000
const STAGE = 0x3000
const NAME_LENGTH = 0xfff

export interface IndexEntry {
  name: Buffer
  /** The whole entry, with its padding. */
  bytes: Buffer
}

export function indexEntriesIn(index: Buffer): IndexEntry[] | null {
  if (index.length < HEADER_BYTES + CHECKSUM_BYTES || index.readUInt32BE(4) > 3) return null
  const entries: IndexEntry[] = []
  let start = HEADER_BYTES
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    if (start + FLAGS_AT + 2 > index.length) return null
    const flags = index.readUInt16BE(start + FLAGS_AT)
    const from = start + FLAGS_AT + (flags & EXTENDED ? 4 : 2)
    const end = from + (flags & NAME_LENGTH)
    if (end === from || index[end] !== 0) return null
    const next = start + ((end - start + 8) & ~7)
    entries.push({ name: index.subarray(from, end), bytes: index.subarray(start, next) })
    start = next
  }
  // An extension with a name in lower case changes what the entries mean, as that of a split index does.
  for (; start + 8 <= index.length - CHECKSUM_BYTES; start += 8 + index.readUInt32BE(start + 4))
    if (/[a-z]/.test(index.toString('latin1', start, start + 1))) return null
  return start === index.length - CHECKSUM_BYTES ? entries : null
}

/** By name and stage, in a spelling that sorts as git does. A missing index has no entries. */
function stagedIn(index: Buffer | undefined): Map<string, Buffer> | null {
  const entries = index ? indexEntriesIn(index) : []
  const keyOf = ({ name, bytes }: IndexEntry): string =>
    `${name.toString('latin1')}\0${(bytes.readUInt16BE(FLAGS_AT) & STAGE) >> 12}`
  return entries && new Map(entries.map((entry) => [keyOf(entry), entry.bytes]))
}

/** The times are left aside, since `git status` refreshes them. */
function stagesSame(one: Buffer | undefined, other: Buffer | undefined): boolean {
  if (!one || !other) return one === other
  return (
    one.readUInt32BE(MODE_AT) === other.readUInt32BE(MODE_AT) &&
    one.compare(other, ID_AT, other.length, ID_AT) === 0
  )
}

function changedKeys(before: Map<string, Buffer>, after: Map<string, Buffer>): string[] {
  const changed = [...before].flatMap(([key, entry]) => (stagesSame(entry, after.get(key)) ? [] : key))
  return [...changed, ...[...after.keys()].filter((key) => !before.has(key))]
}

function nameOf(key: string): string {
  return key.slice(0, -2)
}

/** How many paths are staged differently. */
export function countRestaged(before: Buffer | undefined, after: Buffer | undefined): number | null {
  const [old, fresh] = [stagedIn(before), stagedIn(after)]
  return old && fresh && new Set(changedKeys(old, fresh).map(nameOf)).size
}

/** Takes the change from `before` to `after` out of `current`. A path that was staged anew since stays. */
export function revertIndex(
  before: Buffer | undefined,
  after: Buffer | undefined,
  current: Buffer | undefined,
): { index: Buffer; keptCount: number } | null {
  const [old, fresh, present] = [before, after, current].map(stagedIn)
  if (!old || !fresh || !present) return null
  const restaged = new Set(changedKeys(fresh, present).map(nameOf))
  const kept = new Set<string>()
  for (const key of changedKeys(old, fresh)) {
    const entry = old.get(key)
    if (stagesSame(entry, present.get(key))) continue
    if (restaged.has(nameOf(key))) kept.add(nameOf(key))
    else if (entry) present.set(key, entry)
    else present.delete(key)
  }
  const entries = [...present.keys()].sort().flatMap((key) => present.get(key) ?? [])
  const header = Buffer.from('DIRC\0\0\0\0\0\0\0\0')
  header.writeUInt32BE(entries.some((entry) => entry.readUInt16BE(FLAGS_AT) & EXTENDED) ? 3 : 2, 4)
  header.writeUInt32BE(entries.length, 8)
  const body = Buffer.concat([header, ...entries])
  return { index: Buffer.concat([body, hash('sha1', body, 'buffer')]), keptCount: kept.size }
}
