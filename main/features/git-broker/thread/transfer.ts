// Carries a fetch or a push between git in the sandbox and the ssh that main has started.
import { Socket } from 'node:net'
import { pipeline } from 'node:stream/promises'
import type { PushJudge } from '../../../core/pushes/judge.ts'
import { expected } from '../../../lib/diagnostics.ts'
import { FLUSH } from '../../../lib/git/packets.ts'
import type { UploadPack } from '../../../lib/git/upload-pack.ts'
import type { Rpc } from '../../../lib/rpc.ts'
import { Failure } from '../../../model/failure.ts'
import type { BrokerMain, Printed, SshPipes, SshRequest } from '../messages.ts'
import type { Conversation } from './conversation.ts'

export interface Exchange {
  main: Rpc<BrokerMain>
  judge: PushJudge
  session: number
  owner: string
  conversation: Conversation
}

interface Ssh {
  input: Socket
  output: Socket
  close(): void
}

export async function transfer(exchange: Exchange, request: SshRequest): Promise<Printed> {
  const { main, session, conversation } = exchange
  const ssh = open(await main.call('connect', session, request), conversation.signal)
  let refusal: string | null = null
  if (request.service === 'git-upload-pack') conversation.input.pipe(ssh.input)
  else
    carryPush(exchange, ssh, (reason) => {
      refusal = reason
    })
      .catch(expected('Git has gone, and the conversation ends with that'))
      .finally(() => ssh.input.end())

  for await (const bytes of ssh.output) await conversation.write(bytes)
  const printed = await main.call('awaitSsh', session)
  if (refusal !== null) throw new Failure('denied', refusal)
  return printed
}

/** Nothing from git reaches the server's git-receive-pack but the body that the judge hands to `send`. */
async function carryPush(
  { main, judge, session, owner, conversation }: Exchange,
  ssh: Ssh,
  onRefusal: (reason: string) => void,
): Promise<void> {
  const { input, signal } = conversation
  const outcome = await judge.carry({
    owner,
    input,
    signal,
    openUploadPack: async () => asUploadPack(open(await main.call('connectForJudge', session), signal)),
    async send(findings, body) {
      await main.call('permitPush', session, findings)
      await pipeline(body, ssh.input, { signal, end: false })
    },
  })
  if (outcome.kind === 'refused') {
    onRefusal(outcome.reason)
    await conversation.write(outcome.reply)
  }
  if (outcome.kind !== 'sent') ssh.input.write(FLUSH)
}

function open(pipes: SshPipes, signal: AbortSignal): Ssh {
  const ended = expected('How ssh ended is read from its exit')
  const input = new Socket({ fd: pipes.input, readable: false, writable: true }).on('error', ended)
  const output = new Socket({ fd: pipes.output, readable: true, writable: false }).on('error', ended)
  const close = (): void => {
    input.destroy()
    output.destroy()
  }
  if (signal.aborted) close()
  signal.addEventListener('abort', close)
  return { input, output, close }
}

function asUploadPack({ input, output, close }: Ssh): UploadPack {
  return {
    advertisement: output,
    async ask(request) {
      input.write(request)
      return output
    },
    close,
  }
}
