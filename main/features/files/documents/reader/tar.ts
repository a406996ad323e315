import { createGunzip } from 'node:zlib'
import { Parser, type ReadEntry } from 'tar'
import { formatOf } from '../formats.ts'
import { MAX_MEMBER_BYTES } from '../limits.ts'
import { type Archive, countUnpacked, type Member, unpacksTooFar } from './archive.ts'
import { damaged } from './refusal.ts'

const CHUNK_BYTES = 64 * 1024
const KINDS_OF_FILE = ['File', 'OldFile', 'ContiguousFile']

async function* chunksOf(bytes: Buffer, isZipped: boolean): AsyncGenerator<Buffer> {
  if (!isZipped) {
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES)
    return
  }
  for await (const chunk of createGunzip({ chunkSize: CHUNK_BYTES }).end(bytes)) {
    countUnpacked(chunk.length)
    yield chunk
  }
}

/** The content of a gzip file, or null if that is a tar archive, which may be too large to hold. */
export async function unzipUnlessTar(bytes: Buffer): Promise<Buffer | null> {
  const chunks: Buffer[] = []
  let size = 0
  try {
    for await (const chunk of chunksOf(bytes, true)) {
      if (size === 0 && formatOf(chunk) === 'tar') return null
      size += chunk.length
      if (size > MAX_MEMBER_BYTES) throw unpacksTooFar()
      chunks.push(chunk)
    }
  } catch (error) {
    throw damaged('a gzip file', error)
  }
  return Buffer.concat(chunks)
}

export function tarArchive(bytes: Buffer, isZipped: boolean): Archive {
  return {
    about: isZipped ? 'a tar.gz archive' : 'a tar archive',
    members: () => membersOf(chunksOf(bytes, isZipped)),
  }
}

/** Gives each member once all of it has passed, and holds no more than that member. */
async function* membersOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Member> {
  const passed: Member[] = []
  let fault: unknown
  const parser = new Parser({
    strict: true,
    onReadEntry(entry) {
      const content: Buffer[] = []
      const fits = entry.size <= MAX_MEMBER_BYTES
      const read = (): Promise<Buffer> =>
        fits ? Promise.resolve(Buffer.concat(content)) : Promise.reject(unpacksTooFar())
      entry.on('end', () =>
        passed.push({ name: entry.path, size: entry.size, instead: insteadOfContent(entry), read }),
      )
      entry.on('data', (chunk) => fits && content.push(chunk))
    },
  })
  parser.on('error', (error) => (fault ??= error))
  for await (const chunk of chunks) {
    parser.write(chunk)
    if (fault) throw fault
    yield* passed.splice(0)
  }
  parser.end()
  if (fault) throw fault
  yield* passed
}

function insteadOfContent({ type, linkpath }: ReadEntry): string | undefined {
  if (KINDS_OF_FILE.includes(type)) return undefined
  if (linkpath) return `link to ${JSON.stringify(linkpath)}`
  return type === 'Directory' ? 'folder' : 'special file'
}
