// Reads and replaces another program's config file, through a link if it is one.
import { constants } from 'node:fs'
import { access, lstat, mkdir, readFile, realpath, rm, stat } from 'node:fs/promises'
import { dirname } from 'node:path'
import { createPatch, OMIT_HEADERS } from 'diff'
import { writeWhole } from '../../lib/storage/write-whole.ts'
import { errnoOf, Failure, toFailure } from '../../model/failure.ts'

const MOST_MEGABYTES = 16

export interface ConfigFile {
  /** With links resolved. */
  target: string
  /** Null if there is no such file. */
  text: string | null
}

export async function readConfig(path: string): Promise<ConfigFile> {
  const refuse = (why: string): Failure => new Failure('invalid_input', why)
  try {
    const target = await realpath(path)
    const facts = await stat(target)
    if (!facts.isFile()) throw refuse('it is not a regular file')
    if (facts.size > MOST_MEGABYTES * 2 ** 20) throw refuse(`it is larger than ${MOST_MEGABYTES} MB`)
    const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })
    return { target, text: decoder.decode(await readFile(target)) }
  } catch (error) {
    if (errnoOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA') throw refuse('it is not UTF-8 text')
    if (errnoOf(error) !== 'ENOENT') throw error
    if (await lstat(path).catch(() => null)) throw refuse('it is a link to a file that does not exist')
    return { target: path, text: null }
  }
}

/** Keeps the file's mode and owner; a new file is private. Without a text, removes the file. */
export async function replaceConfig(
  { target, text: before }: ConfigFile,
  text: string | null,
): Promise<void> {
  if (before === null) await mkdir(dirname(target), { recursive: true })
  // A rename would go through, though the user or a dotfile manager has made the file read-only.
  else await access(target, constants.W_OK)
  if (text === null) await rm(target)
  else writeWhole(target, text, before === null ? { mode: 0o600 } : {})
}

/** For the window, which shows every kind of line end alike. */
export function diffOf(before: string | null, after: string | null): string {
  const plain = (text: string | null): string => (text ?? '').replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')
  return createPatch('', plain(before), plain(after), '', '', { context: 1, headerOptions: OMIT_HEADERS })
}

/** Why a config could not be read or written, to follow a colon. */
export function causeOf(error: unknown): string {
  if (['EACCES', 'EROFS', 'EPERM'].includes(errnoOf(error) ?? '')) return 'its permissions forbid the change'
  return error instanceof RangeError ? 'it is nested too deeply' : toFailure(error).message
}
