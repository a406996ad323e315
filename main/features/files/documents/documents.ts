// Reads documents through the confined reader, a few at a time, and remembers their text for the next page.
import { basename } from 'node:path'
import { LRUCache } from 'lru-cache'
import pLimit, { type LimitFunction } from 'p-limit'
import { sizeInWords } from '../../../core/files/limits.ts'
import type { RunContext } from '../../../core/gate/tool.ts'
import { type OpenFile, stampOf } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import type { Answer } from './answer.ts'
import { MAX_DOCUMENT_BYTES, MAX_TEXT_CHARS, READER_LIMITS, type ReaderLimits } from './limits.ts'
import type { Selection } from './order.ts'
import { runReader } from './reader-process.ts'

export const READERS_PER_CLIENT = 2
const REMEMBER_MS = 5 * 60_000
/** A reading that had this long and did not finish is remembered as slow. */
const SLOW_MS = 5000
const MAX_REMEMBERED_TURNS = 10_000

export class Documents {
  readonly #machine: Parameters<typeof runReader>[0]
  readonly #limits: ReaderLimits
  readonly #queues = new Map<string, LimitFunction>()
  readonly #answers = new LRUCache<string, Answer>({
    maxSize: 3 * MAX_TEXT_CHARS,
    sizeCalculation: (answer) => 1000 + charsIn(answer),
    ttl: REMEMBER_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  })
  readonly #turns = new LRUCache<string, number>({ max: MAX_REMEMBERED_TURNS })
  #turnCount = 0

  constructor(machine: Parameters<typeof runReader>[0], limits: ReaderLimits = READER_LIMITS) {
    this.#machine = machine
    this.#limits = limits
  }

  /** What an earlier reading of the whole file gave, even if it ran out of time. */
  remembered(file: OpenFile, path: string, clientId: string): Answer | undefined {
    return this.#answers.get(keyOf(file, path, clientId, {}))
  }

  /** Higher for a file that was given to a reader more recently, and 0 for one that never was. It outlasts the text. */
  lastTurn(path: string, clientId: string): number {
    return this.#turns.get(`${clientId} ${path}`) ?? 0
  }

  /** What is wrong with the file is an answer. What is wrong with the machine is thrown. */
  async read(
    file: OpenFile,
    path: string,
    selection: Selection,
    { client, signal, deadline }: Pick<RunContext, 'client' | 'signal' | 'deadline'>,
  ): Promise<Answer> {
    if (file.size > MAX_DOCUMENT_BYTES)
      return tooLarge(`has more than ${sizeInWords(MAX_DOCUMENT_BYTES)}. Open it from the shell.`)
    const { page, picture, member, everyMember, segment } = selection
    const key = keyOf(file, path, client.id, selection)
    const known = this.#answers.get(key)
    if (known && known !== OUT_OF_TIME) return known

    const queue = this.#queues.get(client.id) ?? pLimit(READERS_PER_CLIENT)
    this.#queues.set(client.id, queue)
    return queue(async () => {
      signal.throwIfAborted()
      const timeMs = Math.min(this.#limits.timeMs, deadline - Date.now())
      if (timeMs <= 0) return OUT_OF_TIME
      this.#turns.set(`${client.id} ${path}`, ++this.#turnCount)
      const timeout = AbortSignal.timeout(timeMs)
      const { memoryBytes } = this.#limits
      try {
        const answer = await runReader(this.#machine, {
          owner: client.id,
          descriptor: file.descriptor,
          order: {
            page,
            picture,
            member,
            everyMember,
            segment,
            name: basename(path),
            size: file.size,
            memoryBytes,
          },
          signal: AbortSignal.any([signal, timeout]),
        })
        if (answer.kind !== 'picture') this.#answers.set(key, answer)
        return answer
      } catch (error) {
        if (error === timeout.reason) {
          if (timeMs >= SLOW_MS) this.#answers.set(key, OUT_OF_TIME)
          return OUT_OF_TIME
        }
        if (!(error instanceof Failure) || error.code !== 'unavailable') throw error
        const cause = error.message.replace('The command did not run, because there', 'There')
        throw new Failure('unavailable', `Documents are read only by a reader in a sandbox. ${cause}`)
      }
    })
  }
}

function keyOf(file: OpenFile, path: string, clientId: string, selection: Selection): string {
  const { page, picture = false, member, everyMember = false, segment = 0 } = selection
  // `cp -p` and rsync set the time of modification, but nothing can set the time of change.
  const version = `${stampOf(file.stats)} ${file.stats.ctimeNs}`
  return JSON.stringify([clientId, path, version, page, picture, member, everyMember, segment])
}

function tooLarge(reason: string): Answer {
  return { kind: 'refusal', code: 'too_large', reason }
}

export const OUT_OF_TIME = tooLarge('took too long to read. Ask for less of it, or use the shell.')

function charsIn(answer: Answer): number {
  if (answer.kind === 'members')
    return answer.members.reduce((sum, { name, text }) => sum + name.length + text.length, 0)
  return answer.kind === 'text' ? answer.text.length : 0
}
