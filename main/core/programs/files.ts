// Looking at files that a workspace names, which may be pipes, devices or enormous.

import { createHash } from 'node:crypto'
import { accessSync, closeSync, constants, openSync, readSync, type Stats, statSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { isAbsolute, resolve } from 'node:path'
import { parseEnv } from 'node:util'
import { LRUCache } from 'lru-cache'
import { readSmallFile } from '../confinement/git-layout.ts'

/** Smaller files are hashed afresh every time. */
const REMEMBERED_FROM = 8 * 1024 * 1024
const MOST_REMEMBERED = 100

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

export function isFile(path: string): boolean {
  return statOf(path)?.isFile() === true
}

export function isExecutable(path: string): boolean {
  if (!isFile(path)) return false
  try {
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}

/** The file that the system would run for this name. Links are kept, since a venv depends on them. */
export function findProgram(name: string, cwd: string, path: string): string | undefined {
  const candidates = name.includes('/') ? [name] : path.split(':').map((folder) => `${folder || '.'}/${name}`)
  return candidates.map((candidate) => asTheKernelReads(cwd, candidate)).find(isExecutable)
}

/** `link/../x` is beside the link's target, which tidying the path would get wrong. */
export function asTheKernelReads(cwd: string, path: string): string {
  if (!path.split('/').includes('..')) return resolve(cwd, path)
  return isAbsolute(path) ? path : `${cwd}/${path}`
}

export function firstLineOf(path: string): string {
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
  try {
    const bytes = Buffer.alloc(512)
    return bytes.toString('utf8', 0, readSync(file, bytes)).split('\n', 1)[0] ?? ''
  } finally {
    closeSync(file)
  }
}

export function sha256Of(content: string): string {
  return createHash('sha256').update(content).digest('hex')
}

export class Hashes {
  readonly #remembered = new LRUCache<string, Promise<string>>({ max: MOST_REMEMBERED })

  /** @param stamp If given, a large file, such as node itself, is read once for each stamp. */
  of(path: string, stamp: string | null): Promise<string> {
    const size = statOf(path)?.size ?? 0

    if (stamp === null || size < REMEMBERED_FROM) return hashFile(path, size)
    const key = `${stamp} ${path}`
    const hash = this.#remembered.get(key) ?? hashFile(path, size)
    this.#remembered.set(key, hash)
    hash.catch(() => this.#remembered.delete(key))
    return hash
  }
}

async function hashFile(path: string, size: number): Promise<string> {
  const hash = createHash('sha256')
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK)
  for await (const chunk of file.createReadStream({ end: size, highWaterMark: 512 * 1024 }))
    hash.update(chunk)
  return hash.digest('hex')
}

export type Variables = Record<string, string>

export function readEnvFile(path: string): Variables {
  return parseEnv(readSmallFile(path).trim()) as Variables
}
