// The broker's thread. It parses all that a sandbox sends and carries the bulk bytes, and it can approve nothing.
import { workerData } from 'node:worker_threads'
import { PushJudge } from '../../../core/pushes/judge.ts'
import { GitProtocolError } from '../../../lib/git/byte-reader.ts'
import type { Rpc } from '../../../lib/rpc.ts'
import { serve } from '../../../lib/worker-link.ts'
import { Failure, messageOf } from '../../../model/failure.ts'
import type { BrokerMain, BrokerThread, Printed } from '../messages.ts'
import { Conversation } from './conversation.ts'
import { parseSignable } from './signable.ts'
import { parseSshArguments } from './ssh-request.ts'
import { type Exchange, transfer } from './transfer.ts'

const MOST_OBJECT_BYTES = 1 << 20
const OPENPGP_SIGNATURE = /^-----BEGIN PGP SIGNATURE-----\r?\n[^\0]*\n-----END PGP SIGNATURE-----\s*$/

const { spools } = workerData as { spools: string }
const judge = new PushJudge(() => spools)
const conversations = new Map<number, Conversation>()

const main: Rpc<BrokerMain> = serve<BrokerThread, BrokerMain>({
  async serve(session, socket, owner) {
    const conversation = new Conversation(socket)
    conversations.set(session, conversation)
    const { signal } = conversation
    const cut = new Promise<never>((_, reject) =>
      signal.addEventListener('abort', () => reject(signal.reason)),
    )
    const last = await Promise.race([answer({ main, judge, session, owner, conversation }), cut]).catch(
      (error: unknown) => ({ refusal: explain(error) }),
    )
    return conversation.finish(last).finally(() => conversations.delete(session))
  },
  cut: (session, reason) => conversations.get(session)?.cut(reason),
})

async function answer(exchange: Exchange): Promise<Printed> {
  const { session, conversation } = exchange
  const [kind, folder = '/', ...words] = await conversation.readRequest()
  switch (kind) {
    case 'ssh':
    case 'ssh-version-2':
      return transfer(exchange, { folder, ...parseSshArguments(words), isVersion2: kind !== 'ssh' })
    case 'sign-ssh':
    case 'sign-openpgp': {
      const bytes = await conversation.readInput(MOST_OBJECT_BYTES)
      const format = kind === 'sign-ssh' ? 'ssh' : 'openpgp'
      return main.call('sign', session, { folder, format, bytes, signable: parseSignable(bytes) })
    }
    case 'verify-openpgp': {
      const [signature = ''] = words
      if (!OPENPGP_SIGNATURE.test(signature))
        throw new Failure('invalid_input', 'This is not an OpenPGP signature.')
      return main.call('verify', session, signature, await conversation.readInput(MOST_OBJECT_BYTES))
    }
    default:
      throw new Failure('invalid_input', 'The broker knows no such request.')
  }
}

function explain(error: unknown): string {
  return error instanceof GitProtocolError
    ? `The request cannot be read, because ${error.message}.`
    : messageOf(error)
}
