// Reads a pack to its end, and keeps its commits and tags under ids that are computed from their content.
import { createHash } from 'node:crypto'
import { setImmediate } from 'node:timers/promises'
import { type ByteReader, GitProtocolError } from './byte-reader.ts'
import { applyDelta } from './delta.ts'
import { inflateObject } from './inflate.ts'
import { type GitObject, type GitObjects, ID_BYTES, type ObjectFormat } from './objects.ts'

const MOST_OBJECTS = 5_000_000
const MOST_UNPACKED_BYTES = 8 * 2 ** 30
/** Commits beyond these two limits are passed over, like files. */
const MOST_COMMIT_BYTES = 1 << 20
const MOST_KEPT_BYTES = 64 << 20
/** What keeping an object costs beside its content. */
const ENTRY_BYTES = 400
/** After this long, the process's other work gets a turn. */
const TURN_MS = 10

const MORE = 0x80
const TYPES = [null, 'commit', 'tree', 'blob', 'tag', null, 'offset-delta', 'id-delta'] as const
type EntryType = NonNullable<(typeof TYPES)[number]>

/**
 * A commit is missing from the result if it is too large, or a delta of an object that does not come before
 * it in the pack. So the result proves what it holds, and nothing by what it lacks.
 */
export async function readPack(reader: ByteReader, format: ObjectFormat): Promise<GitObjects> {
  const count = await readPackHead(reader)
  const byId = new Map<string, GitObject>()
  const byOffset = new Map<number, GitObject>()
  let unpackedBytes = 0
  let keptBytes = 0
  let turnStart = performance.now()
  for (let index = 0; index < count; index++) {
    const offset = reader.position
    const { type, size } = await readEntryHead(reader)
    unpackedBytes += size
    if (unpackedBytes > MOST_UNPACKED_BYTES)
      throw new GitProtocolError(`it unpacks to more than ${MOST_UNPACKED_BYTES / 2 ** 30} GB`)

    let base: GitObject | undefined
    if (type === 'offset-delta') base = byOffset.get(offset - (await readDistance(reader)))
    if (type === 'id-delta') base = byId.get((await reader.take(ID_BYTES[format])).toString('hex'))
    const room = Math.min(MOST_COMMIT_BYTES, MOST_KEPT_BYTES - keptBytes)
    const keptType = size > room ? undefined : type === 'commit' || type === 'tag' ? type : base?.type
    const data = await inflateObject(reader, size, keptType !== undefined)
    const content = keptType && base ? applyDelta(base.content, data, room) : data
    if (keptType && content) {
      const object = { type: keptType, content }
      byId.set(idOf(object, format), object)
      byOffset.set(offset, object)
      keptBytes += content.length + ENTRY_BYTES
    }
    if (performance.now() - turnStart > TURN_MS)
      turnStart = await setImmediate().then(() => performance.now())
  }
  // The checksum guards against damage on the way, and whoever stores the pack checks it.
  await reader.take(ID_BYTES[format])
  return byId
}

function idOf({ type, content }: GitObject, format: ObjectFormat): string {
  return createHash(format).update(`${type} ${content.length}\0`).update(content).digest('hex')
}

async function readPackHead(reader: ByteReader): Promise<number> {
  const head = await reader.take(12)
  if (head.toString('latin1', 0, 4) !== 'PACK' || ![2, 3].includes(head.readUInt32BE(4)))
    throw new GitProtocolError('it has no pack where one must be')
  const count = head.readUInt32BE(8)
  if (count > MOST_OBJECTS)
    throw new GitProtocolError(`it has more than ${MOST_OBJECTS.toLocaleString('en')} objects`)
  return count
}

async function readEntryHead(reader: ByteReader): Promise<{ type: EntryType; size: number }> {
  let byte = await reader.takeByte()
  const type = TYPES[(byte >> 4) & 0x7]
  if (!type) throw new GitProtocolError('an object in its pack has an unknown type')
  let size = byte & 0xf
  for (let scale = 16; byte & MORE; scale *= 128) {
    if (scale > 2 ** 46) throw new GitProtocolError('an object in its pack has an impossible size')
    byte = await reader.takeByte()
    size += (byte & ~MORE) * scale
  }
  return { type, size }
}

/** How far before a delta its base starts. */
async function readDistance(reader: ByteReader): Promise<number> {
  for (let distance = 0; distance <= reader.position; distance = (distance + 1) * 128) {
    const byte = await reader.takeByte()
    distance += byte & ~MORE
    if (!(byte & MORE)) return distance
  }
  throw new GitProtocolError('a delta in its pack has its base outside the pack')
}
