// A folder of hooks, and a `commondir` file, as held files.
import {
  type BigIntStats,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { doNothing } from '../../../lib/diagnostics.ts'
import { at, causedBy, inFolder, openFile, statOf } from '../../../lib/disk/pinned.ts'
import { newId } from '../../../lib/ids.ts'
import { foldersBetween } from '../guards.ts'
import { type FileEdit, type Format, NEW_FILE, readBounded, setAside } from './formats.ts'
import { type Edits, editsBetween } from './items.ts'

export interface HeldFile {
  type: 'file' | 'executable' | 'link'
  /** In base64. A link's is its target. */
  content: string
}

const MOST_ENTRIES = 200
const MOST_BYTES = 1024 * 1024
/** Git's own examples never run, so they are neither copied nor held. */
const SAMPLE = /\.sample$/
const NOTES = { file: 'Not executable', executable: 'Executable', link: 'A symbolic link to the path shown' }
const COMMON_FOLDER_OF_WORKTREE: HeldFile = { type: 'file', content: btoa('../..\n') }

function readFile(path: string, stats: BigIntStats, mostBytes: number): HeldFile {
  if (stats.isSymbolicLink())
    return { type: 'link', content: at(path, (alias) => readlinkSync(alias, 'buffer')).toString('base64') }
  const type = Number(stats.mode) & 0o111 ? 'executable' : 'file'
  return { type, content: readBounded(path, mostBytes).toString('base64') }
}

function readFolder(top: string): Map<string, HeldFile> {
  const files = new Map<string, HeldFile>()
  const folders = ['']
  let [entries, bytes] = [0, 0]
  for (const folder of folders)
    for (const entry of inFolder(join(top, folder), (alias) => readdirSync(alias)).sort()) {
      if (SAMPLE.test(entry)) continue
      const name = join(folder, entry)
      const stats = statOf(join(top, name))
      if (!stats || ++entries > MOST_ENTRIES) throw new Error(`${top} cannot be held`)
      if (stats.isDirectory()) folders.push(name)
      else files.set(name, readFile(join(top, name), stats, MOST_BYTES - bytes))
      bytes += stats.isFile() ? Number(stats.size) : 0
    }
  return files
}

function writeFile(path: string, file: HeldFile | null): void {
  if (!file) return void (statOf(path) && at(path, (alias) => unlinkSync(alias)))
  const suffix = `.${newId('new')}.sample`
  const content = Buffer.from(file.content, 'base64')
  if (file.type === 'link') at(path + suffix, (alias) => symlinkSync(content, alias))
  else {
    using staged = openFile(path + suffix, NEW_FILE, file.type === 'executable' ? 0o755 : 0o644)
    writeFileSync(staged.descriptor, content)
  }
  at(path, (alias) => renameSync(alias + suffix, alias))
}

export function makeFolder(path: string): void {
  if (!statOf(path)) at(path, (alias) => mkdirSync(alias))
}

function removeIfEmpty(folder: string): void {
  try {
    at(folder, (alias) => rmdirSync(alias))
  } catch (error) {
    if (!causedBy(error, 'ENOTEMPTY', 'ENOENT', 'ENOTDIR')) throw error
  }
}

/** Removals go first, since a file may take the name of a folder that they empty. */
function editFolder(top: string, edits: Edits<HeldFile>): void {
  makeFolder(top)
  for (const [name, file] of [...edits].sort(([, a], [, b]) => Number(!!a) - Number(!!b))) {
    const folders = foldersBetween(top, join(top, name))
    if (file) folders.forEach(makeFolder)
    writeFile(join(top, name), file)
    if (!file) folders.toReversed().forEach(removeIfEmpty)
  }
}

function previewOf(path: string, before: HeldFile | null | undefined, after: HeldFile | null): FileEdit {
  const bytesOf = (file: typeof before): Buffer | null => (file ? Buffer.from(file.content, 'base64') : null)
  const note = after && NOTES[after.type]
  return { path, before: bytesOf(before), after: bytesOf(after), note, runsProgram: after !== null }
}

export const hooksFormat: Format<HeldFile> = {
  read(path) {
    try {
      return statOf(path) ? readFolder(path) : new Map()
    } catch {
      return null
    }
  },

  edit: editFolder,

  renew(path, items) {
    const known = this.read(path)
    const old = setAside(path)
    editFolder(path, items)
    // What could not be read is not held, so it stays under its new name, where git does not look.
    if (!old || !known) return
    editFolder(old, editsBetween(known, new Map()))
    inFolder(old, (from) =>
      inFolder(path, (to) => {
        for (const name of readdirSync(from))
          if (SAMPLE.test(name)) renameSync(join(from, name), join(to, name))
      }),
    )
    removeIfEmpty(old)
  },

  writeCopy(copy, _real, wanted) {
    editFolder(copy, editsBetween(this.read(copy) ?? new Map(), wanted))
  },

  filesOf: (path, items) =>
    [...items.keys()].flatMap((name) => [...foldersBetween(path, join(path, name)), join(path, name)]),
  harmless: () => new Map(),
  runsProgram: () => true,

  preview(path, edits) {
    const real = this.read(path)
    return [...edits].map(([name, file]) => previewOf(join(path, name), real?.get(name), file))
  },
}

/** An agent's instructions and skills, by their paths from the home folder. Only the files that are named are read. */
export const agentFilesFormat: Format<HeldFile> = {
  ...hooksFormat,

  read(path, names = []) {
    try {
      const found = names.flatMap((name) => {
        const stats = statOf(join(path, name))
        return stats ? [[name, readFile(join(path, name), stats, MOST_BYTES)] as const] : []
      })
      return new Map(found)
    } catch {
      return null
    }
  },

  preview(path, edits) {
    const real = this.read(path, [...edits.keys()])
    return [...edits].map(([name, file]) => ({
      ...previewOf(join(path, name), real?.get(name), file),
      runsProgram: file?.type === 'executable',
    }))
  },
}

/** It names the folder whose config and hooks git uses. It has no copy, so a held one has no effect anywhere. */
export const commonFolderFormat: Format<HeldFile> = {
  read(path) {
    try {
      const stats = statOf(path)
      return new Map(stats ? [[basename(path), readFile(path, stats, MOST_BYTES)]] : [])
    } catch {
      return null
    }
  },

  edit: (path, edits) => writeFile(path, edits.get(basename(path)) ?? null),

  renew(path, items) {
    if (!this.read(path)) setAside(path)
    writeFile(path, items.get(basename(path)) ?? null)
  },

  writeCopy: doNothing,
  filesOf: () => [],

  harmless: (_real, edits, { gitFolder }) =>
    new Map(
      [...edits].filter(
        ([, file]) =>
          basename(dirname(gitFolder)) === 'worktrees' &&
          file?.type === 'file' &&
          // Git makes the file and then fills it, and refuses to work with an empty one.
          [COMMON_FOLDER_OF_WORKTREE.content, ''].includes(file.content),
      ),
    ),
  runsProgram: () => true,

  preview(path, edits) {
    const edit = previewOf(path, this.read(path)?.get(basename(path)), edits.get(basename(path)) ?? null)
    return [{ ...edit, note: 'Makes git use the config and hooks of the folder that it names' }]
  },
}
