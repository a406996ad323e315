// The head of the chain, kept outside the store so that a cut-off or replaced log shows. The keychain's
// copy is the one that a program with only file access cannot rewrite. The file serves without a keychain.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { z } from 'zod'
import { errnoOf } from '../../model/failure.ts'
import type { Paths } from '../host/paths.ts'
import type { Keychain } from '../keychain/keychain.ts'
import { type ChainLink, missing } from './chain.ts'
import { type Events, refuseLaterVersion } from './database.ts'

const ANCHOR_VERSION = 1
const ENTRY_NAME = 'audit-anchor'
const anchorSchema = z.object({ id: z.int().nonnegative().max(1e15), hash: z.string() })

export interface Anchored {
  file: ChainLink | null
  keychain: ChainLink | null
}

export interface Flaw {
  /** The first event that is not as it was written. */
  id: number
  reason: string
}

function parse(text: string | null): ChainLink | null {
  let value: { version?: unknown } | null
  try {
    value = JSON.parse(text ?? 'null')
  } catch {
    return null
  }
  refuseLaterVersion('The audit anchor', Number(value?.version) || 0, ANCHOR_VERSION)
  return anchorSchema.safeParse(value).data ?? null
}

function format({ id, hash }: ChainLink): string {
  return JSON.stringify({ version: ANCHOR_VERSION, id, hash })
}

export class Anchors {
  readonly #keychain: Keychain
  readonly #file: string

  constructor(paths: Pick<Paths, 'data'>, keychain: Keychain) {
    this.#keychain = keychain
    this.#file = join(paths.data, 'audit.anchor')
  }

  readFile(): ChainLink | null {
    try {
      return parse(readFileSync(this.#file, 'utf8'))
    } catch (error) {
      if (errnoOf(error) === 'ENOENT') return null
      throw error
    }
  }

  async readKeychain(): Promise<ChainLink | null> {
    return this.#keychain.state.kind === 'ready' ? parse(await this.#keychain.get(ENTRY_NAME)) : null
  }

  writeFileNow(head: ChainLink): void {
    writeFileAtomic.sync(this.#file, format(head), { mode: 0o600 })
  }

  writeFile(head: ChainLink): Promise<void> {
    return writeFileAtomic(this.#file, format(head), { mode: 0o600 })
  }

  writeKeychain(head: ChainLink): Promise<void> {
    return this.#keychain.set(ENTRY_NAME, format(head), { isSecret: false })
  }
}

/** Whether the store still holds every anchored event. It may hold more: anchors lag by a few seconds. */
export function flawAgainst(anchors: readonly (ChainLink | null)[], events: Events): Flaw | null {
  const start = events.start()
  const lastId = events.last()?.id ?? start.id
  if (lastId > 0 && anchors.every((anchor) => anchor === null)) {
    return { id: lastId + 1, reason: 'The anchor is gone, so events may have been cut off the end.' }
  }
  for (const anchor of anchors) {
    if (!anchor || anchor.id <= start.id) continue
    if (anchor.id > lastId) {
      return { id: lastId + 1, reason: `The log was cut off or replaced. ${missing(lastId + 1, anchor.id)}` }
    }
    if (events.get(anchor.id)?.hash !== anchor.hash) {
      return {
        id: anchor.id,
        reason: `The log was replaced or rewritten: event ${anchor.id} is not the anchored one.`,
      }
    }
  }
  return null
}
