// Hands a git push over HTTP to the judge, and answers git in its own protocol if the push is not sent.
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Readable } from 'node:stream'
import type { UploadPack } from '../../../../lib/git/upload-pack.ts'
import { Failure } from '../../../../model/failure.ts'
import type { PushFindings } from '../../../../model/push.ts'
import type { PushJudge } from '../../../pushes/judge.ts'
import type { Header } from './headers.ts'
import { isAdvertisement } from './purpose.ts'
import { HttpRefusal } from './refusal.ts'

export interface HttpPush {
  owner: string
  /** The POST to git-receive-pack, with its body unread. */
  request: IncomingMessage
  response: ServerResponse
  /** Aborts when the program has stopped waiting. */
  signal: AbortSignal
  /**
   * Makes a request of the judge's own to this repository with the same credential, which is decided as a fetch.
   * `path` follows the repository's. The reply is not masked, so show the sandbox nothing of it.
   */
  fetch(path: string, options?: { headers?: readonly Header[]; body?: Buffer }): Promise<IncomingMessage>
  /** Has the push decided, sends `body`, and passes the reply on. It rejects with a Failure if main refuses. */
  send(findings: PushFindings, body: Readable): Promise<void>
  /** Tells the command of a refusal that main has not heard of. */
  reportRefusal(reason: string): Promise<void>
}

export async function carryPush(judge: PushJudge, push: HttpPush): Promise<void> {
  const { owner, request, response, signal } = push
  // The host would decode other bytes than those that were judged. Git does not encode a push.
  if (request.headers['content-encoding']) throw new HttpRefusal(415, 'A push must have no Content-Encoding.')
  let hostError: unknown
  const outcome = await judge.carry({
    owner,
    input: request,
    mustEnd: true,
    signal,
    openUploadPack: () => openUploadPack(push),
    send: (findings, body) =>
      push.send(findings, body).catch((error: unknown) => {
        if (!(error instanceof Failure)) hostError = error
        throw error
      }),
  })
  if (outcome.kind === 'sent') return
  // The host may have taken the push before it failed, so git must not be told that it was rejected.
  if (hostError) throw hostError
  signal.throwIfAborted()
  if (outcome.kind === 'refused' && !outcome.wasJudged) await push.reportRefusal(outcome.reason)
  // Git prints the body of no other status.
  response.writeHead(200, { 'content-type': 'application/x-git-receive-pack-result', connection: 'close' })
  response.end(outcome.kind === 'refused' ? outcome.reply : undefined)
}

async function openUploadPack({ fetch }: HttpPush): Promise<UploadPack> {
  const advertisement = await fetch('info/refs?service=git-upload-pack')
  const replies = [advertisement]
  const close = (): void => {
    for (const reply of replies) reply.destroy()
  }
  if (!isAdvertisement(advertisement)) {
    close()
    throw new Error('the host did not answer as a git server')
  }
  const headers: Header[] = [
    ['Content-Type', 'application/x-git-upload-pack-request'],
    ['Accept', 'application/x-git-upload-pack-result'],
  ]
  const ask = async (body: Buffer): Promise<IncomingMessage> => {
    const reply = await fetch('git-upload-pack', { headers, body })
    replies.push(reply)
    return reply
  }
  return { advertisement, ask, close }
}
