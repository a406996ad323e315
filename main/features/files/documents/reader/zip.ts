import { isUtf8 } from 'node:buffer'
import { buffer } from 'node:stream/consumers'
import { crc32 } from 'node:zlib'
import { type Entry, fromBufferPromise, getFileNameLowLevel, type ZipFile } from 'yauzl'
import { MAX_MEMBER_BYTES, MAX_MEMBERS } from '../limits.ts'
import { type Archive, countUnpacked, type Member, tooManyMembers, unpacksTooFar } from './archive.ts'
import { damaged, encrypted, Refusal } from './refusal.ts'

const NAME_IS_UTF8 = 0x800
const STORED_OR_DEFLATED = [0, 8]

export class Zip implements Archive {
  readonly about = 'a zip archive'
  readonly #members: Member[] = []
  /** In lower case, because Office's names of parts ignore case. */
  readonly #byName = new Map<string, Member>()

  static async open(bytes: Buffer): Promise<Zip> {
    const zip = new Zip()
    try {
      // Decoding would also refuse names such as "../a", which are harmless here.
      const file = await fromBufferPromise(bytes, { decodeStrings: false })
      if (file.entryCount > MAX_MEMBERS) throw tooManyMembers()
      for await (const entry of file.eachEntry()) zip.#add(file, entry)
    } catch (error) {
      const isOffice = /\[Content_Types\]\.xml|_rels\/|^mimetype/.test(bytes.toString('latin1', 30, 80))
      throw damaged(isOffice ? 'an Office file' : zip.about, error)
    }
    return zip
  }

  members(): Member[] {
    return this.#members
  }

  find(name: string): Member | undefined {
    return this.#byName.get(name.toLowerCase())
  }

  #add(file: ZipFile, entry: Entry): void {
    // macOS and Linux write UTF-8 without saying so.
    const flags = entry.generalPurposeBitFlag | (isUtf8(entry.fileNameRaw) ? NAME_IS_UTF8 : 0)
    const name = getFileNameLowLevel(flags, entry.fileNameRaw, entry.extraFields, false)
    const member = {
      name,
      size: entry.uncompressedSize,
      instead: name.endsWith('/') ? 'folder' : undefined,
      isEncrypted: entry.isEncrypted(),
      read: () => contentOf(file, entry),
    }
    this.#members.push(member)
    this.#byName.set(name.toLowerCase(), member)
  }
}

async function contentOf(file: ZipFile, entry: Entry): Promise<Buffer> {
  if (entry.isEncrypted()) throw encrypted('a file')
  if (!STORED_OR_DEFLATED.includes(entry.compressionMethod))
    throw new Refusal(
      'invalid_input',
      'is compressed by another method than deflate. Open it from the shell.',
    )
  // yauzl stops a member that turns out larger than it says.
  if (entry.uncompressedSize > MAX_MEMBER_BYTES) throw unpacksTooFar()
  countUnpacked(entry.uncompressedSize)
  const content = await buffer(await file.openReadStreamPromise(entry))
  if (crc32(content) !== entry.crc32) throw new Error('a checksum is wrong')
  return content
}
