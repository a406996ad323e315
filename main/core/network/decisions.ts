// Answers the proxy's questions: first by the rules that nothing can lift, and then by the owner's policy.
import { ownSubnets } from '../../lib/addresses.ts'
import { Signal } from '../../lib/signal.ts'
import { messageOf } from '../../model/failure.ts'
import { chooseAddresses, hostAndPort } from './addresses.ts'
import type { Answer, Question } from './messages.ts'
import type {
  ConnectionAttempt,
  ConnectionPolicy,
  ConnectionVerdict,
  FailedConnection,
  Target,
} from './network.ts'
import type { ProxiedSandbox } from './proxied-sandbox.ts'

const OWN_PORT_REUSE_MS = 1000
const NO_POLICY: ConnectionPolicy = () => ({
  isAllowed: false,
  reason: 'No host is allowed for this sandbox.',
})

export class Decisions {
  readonly failed = new Signal<FailedConnection>()
  readonly policies = new Map<string, ConnectionPolicy>()
  commonPolicy = NO_POLICY
  readonly #reservedPorts: () => number[]
  readonly #waiting = new Set<{ target: Target; sandbox: ProxiedSandbox; refuse(): void }>()

  constructor(reservedPorts: () => number[]) {
    this.#reservedPorts = reservedPorts
  }

  async answer(sandbox: ProxiedSandbox, question: Question): Promise<Answer> {
    const { host, port, addresses, isOwnPort } = question
    const command = await sandbox.commandOf(question.inode)
    const target = { owner: sandbox.owner, host, port, command: command?.label ?? null }
    const refuse = (cause: FailedConnection['cause'], reason: string): Answer => {
      this.failed.emit({ ...target, cause, reason })
      return { refusal: reason }
    }

    let resolved: ConnectionAttempt['resolved'] = addresses && { addresses, kind: 'public' }
    if (addresses?.length) {
      resolved = chooseAddresses(addresses, ownSubnets())
      if (!resolved)
        return refuse('forbidden', `${hostAndPort(target)} is link-local, which no sandbox can reach.`)
    }
    const isMachine = resolved?.kind === 'machine'
    if (isMachine && this.#reservedPorts().includes(port))
      return refuse(
        'forbidden',
        `${hostAndPort(target)} is Drawbridge's own port, which no sandbox can reach.`,
      )
    const permission = { isMachine, command: target.command, isOnlyCommand: sandbox.commands.size <= 1 }
    if (isOwnPort && resolved?.addresses.includes('127.0.0.1'))
      return { ...permission, addresses: ['127.0.0.1'], reuseMs: OWN_PORT_REUSE_MS, isIntercepted: false }

    const verdict = await this.#consult(sandbox, target, resolved, command?.ended.signal)
    if (!verdict) return refuse('cut', `The connection to ${hostAndPort(target)} was cut while it waited.`)
    if (!verdict.isAllowed) return refuse('refused', verdict.reason)
    const { reuseMs = 0, isIntercepted = false } = verdict
    return { ...permission, addresses: resolved?.addresses ?? [], reuseMs, isIntercepted }
  }

  /** Refuses the connections that wait for a verdict, whatever it will be. */
  refuseWaiting(isMeant: (target: Target, sandbox: ProxiedSandbox) => boolean): void {
    for (const { target, sandbox, refuse } of this.#waiting) if (isMeant(target, sandbox)) refuse()
  }

  async #consult(
    sandbox: ProxiedSandbox,
    target: Target,
    resolved: ConnectionAttempt['resolved'],
    commandEnded?: AbortSignal,
  ): Promise<ConnectionVerdict | null> {
    const { promise, resolve } = Promise.withResolvers<ConnectionVerdict | null>()
    const refused = new AbortController()
    const refuse = (): void => {
      resolve(null)
      refused.abort()
    }
    const waiting = { target, sandbox, refuse }
    this.#waiting.add(waiting)
    const signal = commandEnded ? AbortSignal.any([refused.signal, commandEnded]) : refused.signal
    const policy = this.policies.get(target.owner) ?? this.commonPolicy
    Promise.try(policy, { ...target, resolved, signal }).then(resolve, (error) =>
      resolve({ isAllowed: false, reason: messageOf(error) }),
    )
    return promise.finally(() => this.#waiting.delete(waiting))
  }
}
