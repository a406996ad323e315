// `config` and `config.worktree` as held files.
import { constants, ftruncateSync, readFileSync, renameSync, rmSync, writeFileSync, writeSync } from 'node:fs'
import { at, causedBy, modeOf, openFile, statOf } from '../../../lib/disk/pinned.ts'
import { newId } from '../../../lib/ids.ts'
import { type Format, Locked, NEW_FILE, readBounded, setAside } from './formats.ts'
import { editConfig, parseConfig, type Values } from './git-config.ts'
import { harmlessEdits } from './harmless.ts'
import { editsBetween } from './items.ts'

const MOST_BYTES = 1024 * 1024
/** Git holds a lock for a moment. One this old was left by a git that was killed. */
const STALE_LOCK_MS = 5000

/** It only decides what is flagged and reported. Whatever is not harmless is held, on this list or not. */
const RUNS_PROGRAM = new RegExp(
  [
    String.raw`^(alias|filter|include|includeif|credential|pager|hook|protocol|url|lfs\.customtransfer)\.`,
    String.raw`\.(fsmonitor|hookspath|editor|pager|askpass|gitproxy|external|textconv|driver|program|helper)$`,
    String.raw`(command|cmd|\.path|\.uploadpack|\.receivepack|\.vcs|\.update|\.difffilter|\.worktree)$`,
  ].join('|'),
)

function textOf(path: string): string {
  return statOf(path) ? readBounded(path, MOST_BYTES).toString('latin1') : ''
}

/** Takes git's own lock, so that no edit by git falls between reading the file and writing it. */
function whileLocked(path: string, work: (lock: number) => void): void {
  const lock = `${path}.lock`
  let file: ReturnType<typeof openFile>
  try {
    file = openFile(lock, NEW_FILE, 0o600)
  } catch (error) {
    throw causedBy(error, 'EEXIST') || statOf(lock) ? new Locked(`${lock} exists`) : error
  }
  try {
    work(file.descriptor)
  } finally {
    const isStillOurs = statOf(lock)?.ino === file.stats.ino
    file[Symbol.dispose]()
    if (isStillOurs) at(lock, (alias) => rmSync(alias))
  }
}

/**
 * The file first grows by blank lines, so a full disk leaves its settings whole. The new text is padded in the
 * same way, so that a git which reads it before it is cut to length finds no rest of the old text.
 */
function rewriteInPlace(path: string, rewrite: (text: string) => string): void {
  using file = openFile(path, constants.O_RDWR | constants.O_CREAT, 0o644)
  const before = readFileSync(file.descriptor, 'latin1')
  const after = rewrite(before)
  const writeAt = (position: number, text: string): void => {
    if (writeSync(file.descriptor, text, position, 'latin1') < text.length)
      throw new Error(`${path} cannot be written: the disk is full`)
  }
  writeAt(before.length, '\n'.repeat(Math.max(0, after.length - before.length)))
  writeAt(0, after.padEnd(before.length, '\n'))
  ftruncateSync(file.descriptor, after.length)
}

export const configFormat: Format<Values> = {
  read(path) {
    try {
      return parseConfig(textOf(path))
    } catch {
      return null
    }
  },

  edit(path, edits, isUrgent) {
    const write = (): void => rewriteInPlace(path, (text) => editConfig(text, edits))
    if (isUrgent) write()
    else whileLocked(path, write)
  },

  renew(path, items) {
    const suffix = `.${newId('new')}`
    const stats = statOf(path)
    using file = openFile(path + suffix, NEW_FILE, stats?.isFile() ? modeOf(stats) | 0o600 : 0o644)
    writeFileSync(file.descriptor, editConfig('', items), 'latin1')
    if (!this.read(path)) setAside(path)
    at(path, (alias) => renameSync(alias + suffix, alias))
  },

  writeCopy(copy, real, wanted) {
    const text = textOf(real)
    const lock = `${copy}.lock`
    if (Date.now() - Number(statOf(lock)?.ctimeMs ?? Date.now()) > STALE_LOCK_MS)
      at(lock, (alias) => rmSync(alias))
    whileLocked(copy, (descriptor) => {
      writeFileSync(
        descriptor,
        editConfig(text, editsBetween(parseConfig(text) ?? new Map(), wanted)),
        'latin1',
      )
      at(copy, (alias) => renameSync(`${alias}.lock`, alias))
    })
  },

  filesOf: () => [],
  harmless: (real, edits, repository) => harmlessEdits(real, edits, repository),
  runsProgram: (key) => RUNS_PROGRAM.test(key),

  preview(path, edits) {
    const text = textOf(path)
    const [before, after] = [Buffer.from(text, 'latin1'), Buffer.from(editConfig(text, edits), 'latin1')]
    const runsProgram = [...edits].some(([key, values]) => values && RUNS_PROGRAM.test(key))
    return [{ path, before, after, note: null, runsProgram }]
  },
}

/** A worktree's own config overrides the shared one, so nothing in it is harmless. */
export const worktreeConfigFormat: Format<Values> = { ...configFormat, harmless: () => new Map() }
