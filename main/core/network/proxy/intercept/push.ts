// Where a git push that uses a credential is handed to a judge, who says what it would change.
import { randomUUID } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import type { Readable } from 'node:stream'
import type { PushFindings } from '../../../../model/push.ts'
import type { InterceptedTarget } from '../../interception.ts'
import type { Header } from './headers.ts'

export interface Push {
  target: InterceptedTarget
  /** Its path as git sent it, without the first slash, as in `acme/shop.git`. */
  repository: string
  /** The POST to git-receive-pack, with its body unread. */
  request: IncomingMessage
  /** Aborts when the program has stopped waiting. */
  signal: AbortSignal
  /**
   * Makes a request of the judge's own to this repository with the same credential, which is decided as a fetch.
   * `path` follows the repository's, as in `info/refs?service=git-upload-pack`. Read the reply to its end or
   * destroy it. It is not masked, so show the sandbox nothing of it.
   */
  fetch(path: string, options?: { headers?: readonly Header[]; body?: Buffer }): Promise<IncomingMessage>
  /**
   * Has the push decided with these findings, sends `body`, and passes the reply to the sandbox. The body must be
   * the bytes that `request` held. It rejects if the push is refused.
   */
  send(findings: PushFindings, body: Readable): Promise<void>
}

/** It calls `send` once, or throws an HttpRefusal. */
export type PushJudge = (push: Push) => Promise<void>

export const askAboutEveryPush: PushJudge = ({ request, send }) => {
  const concerns = ['Drawbridge has not read this push. It may force, delete, or change the default branch.']
  const contents = { bytes: 0, updateCount: 0, commitCount: 0, updates: [], commits: [] }
  return send({ digest: randomUUID(), concerns, lists: [], contents }, request)
}
