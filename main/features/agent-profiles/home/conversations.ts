// Keeps one folder's conversations the same inside and outside its runs. A run can only add to the user's: it makes
// new files, and appends lines to those that the user has not changed meanwhile.
import { hash } from 'node:crypto'
import { dirname, join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { lstatOf } from '../../../core/confinement/guards.ts'
import { stampOf } from '../../../lib/disk/pinned.ts'
import type { ConversationFiles } from '../../../model/agent-profile.ts'
import { messageOf } from '../../../model/failure.ts'
import { isDocument, mapTexts, matches, parseLine, textAt, withOnly } from '../documents.ts'
import { append, fileAt, filesBelow, put, readAll, readPart, remove } from './disk.ts'
import type { Sides } from './sides.ts'

export const MOST_LISTED = 50_000
/** How many of the newest a run is given, and how many one run can add. */
const MOST_CONVERSATIONS = 200
const LARGEST_BYTES = 256 << 20
/** The folder is named in one of the first lines, after a prompt of any length. */
const HEAD_BYTES = [64 << 10, 8 << 20]

export class Conversations {
  /** By path and inode, the folder of each of the user's conversations. Codex keeps all of them together. */
  readonly #folders = new LRUCache<string, string>({ max: MOST_LISTED })

  async give(sides: Sides, spec: ConversationFiles): Promise<void> {
    const { files, ledger } = sides
    const top = files.spell(spec.folder)
    const originals = files.pathOf(top)
    if (!originals) return
    if (spec.marker) sides.give(join(dirname(top), spec.marker), files.folder)
    const own = []
    for (const below of listConversations(originals)) {
      const path = join(originals, below)
      const stats = fileAt(path)
      if (
        stats &&
        stats.size <= LARGEST_BYTES &&
        (await this.#isOf(files.folder, path, `${stats.ino}`, spec))
      )
        own.push({ name: join(top, below), path, stats })
    }
    const isUntouched = (name: string): boolean => {
      const copy = fileAt(sides.copyOf(name))
      return !copy || stampOf(copy) === ledger.conversations[name]?.copy
    }
    const newest = own.sort((a, b) => Number(b.stats.mtimeMs - a.stats.mtimeMs)).slice(0, MOST_CONVERSATIONS)
    // Agents offer the file that was written last first.
    for (const { name, path, stats } of newest.reverse()) {
      const isGiven = ledger.conversations[name]?.user === stampOf(stats) && fileAt(sides.copyOf(name))
      if (isGiven || !isUntouched(name)) continue
      const bytes = await readAll(path, LARGEST_BYTES)
      sides.give(name, bytes)
      note(sides, name, stampOf(stats), bytes)
    }
    for (const name of Object.keys(ledger.conversations)) {
      const isDeleted = !lstatOf(files.pathOf(name) ?? '')
      if (!isDeleted || !isUntouched(name)) continue
      if (fileAt(sides.copyOf(name))) remove(sides.copyOf(name))
      delete ledger.conversations[name]
    }
  }

  /** Gives how many files it wrote. */
  async takeBack(sides: Sides, spec: ConversationFiles): Promise<number> {
    const top = sides.files.spell(spec.folder)
    let count = 0
    for (const name of listConversations(sides.copyOf(top)).map((below) => join(top, below))) {
      const stamp = stampOf(fileAt(sides.copyOf(name)))
      if (count >= MOST_CONVERSATIONS || stamp === sides.ledger.conversations[name]?.copy) continue
      try {
        if (await writeBack(sides, spec, name, stamp)) count++
      } catch (error) {
        sides.warn(`${name} was not written back, because ${messageOf(error)}.`)
      }
    }
    const marker = spec.marker && count > 0 && sides.files.pathOf(join(dirname(top), spec.marker))
    if (marker && !lstatOf(marker)) put(marker, sides.files.folder)
    return count
  }

  async #isOf(folder: string, path: string, inode: string, { cwd }: ConversationFiles): Promise<boolean> {
    if (!cwd) return true
    const key = `${inode} ${path}`
    for (const bytes of HEAD_BYTES) {
      if (this.#folders.has(key)) break
      await nextTurn()
      this.#folders.set(key, folderNamedIn(readPart(path, 0, bytes).toString().split('\n'), cwd))
    }
    return this.#folders.get(key) === folder
  }
}

export function listConversations(folder: string): string[] {
  return filesBelow(folder, MOST_LISTED).filter((name) => name.endsWith('.jsonl'))
}

function folderNamedIn(lines: readonly string[], pointer: string): string | undefined {
  return lines
    .values()
    .map((line) => textAt(parseLine(line), pointer))
    .find(Boolean)
}

async function writeBack(
  sides: Sides,
  spec: ConversationFiles,
  name: string,
  stamp: string,
): Promise<boolean> {
  const { files, ledger } = sides
  const original = files.pathOf(name)
  if (!original || !fileAt(sides.copyOf(name))) return false
  const all = await readAll(sides.copyOf(name), LARGEST_BYTES)
  // A run that was killed may have left half a line.
  const whole = all.subarray(0, all.lastIndexOf('\n') + 1)
  const isNew = !lstatOf(original)
  const known = isNew ? undefined : ledger.conversations[name]
  if (!isNew && known?.user !== stampOf(fileAt(original))) throw new Error('it has also changed outside')
  if (known && hash('sha256', all.subarray(0, known.size)) !== known.hash)
    throw new Error('the run has rewritten it, and not only added to it')

  const lines = whole
    .subarray(known?.size)
    .toString()
    .split('\n')
    .flatMap((line) => keptOf(line, spec, files.folder))
  if (lines.length === 0 || (isNew && spec.cwd && folderNamedIn(lines, spec.cwd) !== files.folder))
    return false
  const write = isNew ? put : append
  write(original, `${lines.join('\n')}\n`)
  note(sides, name, stampOf(fileAt(original)), whole, stamp)
  return true
}

/** The line is printed anew, so that the agent cannot read it otherwise than it was read here. */
function keptOf(line: string, { lines }: ConversationFiles, folder: string): string[] {
  const record = parseLine(line)
  if (!isDocument(record)) return []
  const spelled = (text: string): string => (text === '{folder}' ? folder : text)
  const kind = lines?.find(({ when }) => matches(record, mapTexts(when, spelled)))
  if (lines && !kind) return []
  const paths = kind?.keep?.map((pointer) => pointer.split('/'))
  const kept = paths ? withOnly(record, paths) : record
  return Object.keys(kept).length > 0 ? [JSON.stringify(kept)] : []
}

function note(sides: Sides, name: string, user: string, bytes: Buffer, copy?: string): void {
  sides.ledger.conversations[name] = {
    user,
    copy: copy ?? stampOf(fileAt(sides.copyOf(name))),
    size: bytes.length,
    hash: hash('sha256', bytes),
  }
}
