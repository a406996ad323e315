// Lists what a repository tracks by reading its index, as gitformat-index(5) describes it. Git itself is not run,
// because a repository's config can make it run a program.
import { constants } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { gitFolderNamedIn, namesIn, readSmallFile } from '../git-layout.ts'

const LARGEST_INDEX = 256e6
const ENTRIES_PER_TURN = 2000
const HEADER_BYTES = 12
const STAT_BYTES = 40
const HAS_MORE_FLAGS = 0x4000
const LONGEST_NAME = 4096

/** The paths from the repository's root for which `isWanted` holds. Throws if an index is damaged. */
export async function trackedPaths(root: string, isWanted: (path: string) => boolean): Promise<string[]> {
  const gitFolder = gitFolderNamedIn(root) ?? join(root, '.git')
  const shared = join(gitFolder, readSmallFile(join(gitFolder, 'commondir')).trim())
  const hashBytes = /objectformat\s*=\s*sha256/i.test(readSmallFile(join(shared, 'config'))) ? 32 : 20
  const found = new Set<string>()
  for (const name of namesIn(gitFolder).filter((each) => /^(index|sharedindex\.\w+)$/.test(each))) {
    let count = 0
    for (const path of entriesOf(await readIndex(join(gitFolder, name)), hashBytes)) {
      if (path && isWanted(path)) found.add(path)
      if (++count % ENTRIES_PER_TURN === 0) await nextTurn()
    }
  }
  return [...found]
}

async function readIndex(path: string): Promise<Buffer> {
  // A pipe in its place must not hang main.
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK)
  try {
    const stats = await file.stat()
    return stats.isFile() && stats.size <= LARGEST_INDEX ? await file.readFile() : Buffer.alloc(0)
  } finally {
    await file.close()
  }
}

function* entriesOf(index: Buffer, hashBytes: number): Generator<string> {
  if (index.toString('latin1', 0, 4) !== 'DIRC') return
  const sharesPrefixes = index.readUInt32BE(4) === 4
  let name: Buffer = Buffer.alloc(0)
  for (let left = index.readUInt32BE(8), start = HEADER_BYTES; left > 0; left--) {
    let at = start + STAT_BYTES + hashBytes
    at += index.readUInt16BE(at) & HAS_MORE_FLAGS ? 4 : 2
    // In version 4, a name starts with the number of bytes to drop from the end of the name before it.
    let dropped = -1
    for (let byte = 0x80; sharesPrefixes && byte & 0x80; ) {
      byte = index.readUInt8(at++)
      dropped = (dropped + 1) * 0x80 + (byte & 0x7f)
    }
    const end = index.indexOf(0, at)
    const rest = index.subarray(at, end)
    name = sharesPrefixes ? Buffer.concat([name.subarray(0, name.length - dropped), rest]) : rest
    if (end < 0 || name.length > LONGEST_NAME) throw new RangeError("Git's index is damaged.")
    yield name.toString()
    start = sharesPrefixes ? end + 1 : start + ((end - start + 8) & ~7)
  }
}
