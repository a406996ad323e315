// Judges a git push by what is really sent, for HTTPS and SSH alike. It parses what agents send, so it runs
// outside main. It starts no program and reads nothing of the workspace.
import type { Readable } from 'node:stream'
import { expected } from '../../lib/diagnostics.ts'
import { ByteReader, GitProtocolError, SilenceError } from '../../lib/git/byte-reader.ts'
import { readPack } from '../../lib/git/pack.ts'
import { isFollowedByPack, type PushHead, readPushHead, refusalReply } from '../../lib/git/receive-pack.ts'
import type { UploadPack } from '../../lib/git/upload-pack.ts'
import { messageOf } from '../../model/failure.ts'
import type { PushFindings } from '../../model/push.ts'
import { examine } from './examine.ts'
import { findingsOf } from './findings.ts'
import { Spool } from './spool.ts'

export interface PushLimits {
  mostBytes: number
  /** A pre-push hook and the packing of a large history both run while git is silent. */
  patienceMs: number
  mostAtOncePerOwner: number
}

const LIMITS: PushLimits = { mostBytes: 2 * 2 ** 30, patienceMs: 30 * 60_000, mostAtOncePerOwner: 8 }

export interface IncomingPush {
  /** The owner of the sandbox. */
  owner: string
  /** What git sends to git-receive-pack after the server's advertisement. It need not end, and is not closed. */
  input: AsyncIterable<Buffer>
  /** `input` must end where the push does, because the server is told its length beforehand. */
  mustEnd?: boolean
  /** Aborts when git has stopped waiting. */
  signal: AbortSignal
  /** Opens git-upload-pack for the same repository. If that fails, the push gets a concern. */
  openUploadPack(): Promise<UploadPack>
  /**
   * Has the push decided, and sends `body` to the server if it is allowed. `body` holds exactly the bytes that
   * were judged, and can be read until this settles. Reject with the reason if the push is refused.
   */
  send(findings: PushFindings, body: Readable): Promise<void>
}

export type PushOutcome =
  | { kind: 'sent' }
  /** Git had nothing to push. A server that is waiting gets a flush packet. */
  | { kind: 'empty' }
  | {
      kind: 'refused'
      /** Whether `send` rejected. Otherwise main has not heard of this push. */
      wasJudged: boolean
      reason: string
      /** Give it to git in place of the server's reply, and git prints the reason. */
      reply: Buffer
    }

export class PushJudge {
  readonly #folder: () => string | Promise<string>
  readonly #limits: PushLimits
  readonly #open = new Set<IncomingPush>()

  /** @param folder For the spooled pushes. It must be on a disk, and out of every sandbox's reach. */
  constructor(folder: () => string | Promise<string>, limits: Partial<PushLimits> = {}) {
    this.#folder = folder
    this.#limits = { ...LIMITS, ...limits }
  }

  /** Never rejects. */
  async carry(push: IncomingPush): Promise<PushOutcome> {
    const { input, signal } = push
    let spool: Spool | undefined
    let head: PushHead | null = null
    let wasJudged = false
    const onChunk = async (chunk: Buffer): Promise<void> => {
      spool ??= await Spool.open(await this.#folder())
      await spool.append(chunk)
    }
    const reader = new ByteReader(input, { ...this.#limits, signal, onChunk })
    try {
      this.#admit(push)
      head = await readPushHead(reader)
      if (head.updates.length === 0 || !spool) return { kind: 'empty' }
      const findings = await this.#read(push, head, reader, spool)
      wasJudged = true
      await push.send(findings, spool.read(reader.position))
      return { kind: 'sent' }
    } catch (error) {
      // Git reads no reply until it has sent its whole pack.
      const isStillSending = !wasJudged && head && isFollowedByPack(head) && !(error instanceof SilenceError)
      if (isStillSending) await reader.drain().catch(expected('The sender may have gone'))
      const reason = wasJudged ? messageOf(error) : explain(error)
      return { kind: 'refused', wasJudged, reason, reply: refusalReply(head, `Drawbridge: ${reason}`) }
    } finally {
      this.#open.delete(push)
      await spool?.close().catch(expected('The file has no name, and nothing in it is needed'))
    }
  }

  #admit(push: IncomingPush): void {
    const { mostAtOncePerOwner } = this.#limits
    if ([...this.#open].filter(({ owner }) => owner === push.owner).length >= mostAtOncePerOwner)
      throw new Error(`${mostAtOncePerOwner} pushes are already under way`)
    this.#open.add(push)
  }

  /** Apart from `carry`, so that the pack's commits leave memory before the push waits for the user. */
  async #read(push: IncomingPush, head: PushHead, reader: ByteReader, spool: Spool): Promise<PushFindings> {
    const objects = isFollowedByPack(head) ? await readPack(reader, head.format) : new Map()
    if (push.mustEnd) await reader.expectEnd()
    const examination = await examine(head, objects, () => push.openUploadPack(), push.signal)
    return findingsOf(head, examination, { digest: spool.digest(), bytes: reader.position })
  }
}

function explain(error: unknown): string {
  return error instanceof GitProtocolError
    ? `This push was not sent, because ${error.message}. If it is a large one, push it in parts.`
    : `This push was not sent: ${messageOf(error)}. Try again later.`
}
