// What has happened to the connections of each running command, for its result.

import { LRUCache } from 'lru-cache'
import { Signal } from '../../lib/signal.ts'
import type { Failure } from '../../model/failure.ts'
import { asLocalhost, spellTarget } from '../../model/host-pattern.ts'
import type { FailedConnection, Target } from '../network/network.ts'
import { keyOf } from './target-key.ts'

export type CommandRef = Pick<Target, 'owner' | 'command'>

export interface FollowedCommand {
  /** Sentences on its connections that failed or still wait, with what to do. Null if there are none. */
  note(): string | null
  end(): void
}

interface Running extends CommandRef {
  /** What it has tried, in the words of a request, with the host and port. */
  tried: Map<string, string>
  /** A sentence for each host and port. */
  failures: Map<string, string>
}

const MOST_TOLD = 5
const MOST_KEPT = 1000
/** A denial stands until its command ends, or for this long, which outlasts a package manager's retries. */
const DENIAL_STANDS_MS = 5 * 60_000
const ADVICE: Record<FailedConnection['cause'], string> = {
  refused:
    ' The user can allow it under Hosts on the Allowlist page of Drawbridge. request_access asks for it.',
  forbidden: '',
  cut: '',
  unreachable: '',
  limit: '',
}

export class RunningCommands {
  /** Fires when the last command with that owner and label has ended. */
  readonly ended = new Signal<CommandRef>()
  readonly #running = new Set<Running>()
  readonly #denials = new LRUCache<string, { denial: Failure; command: CommandRef }>({
    max: MOST_KEPT,
    ttl: DENIAL_STANDS_MS,
  })
  readonly #isAsked: (owner: string, summary: string) => boolean

  /** @param isAsked Whether a request of that owner, in these words, waits for the user. */
  constructor(isAsked: (owner: string, summary: string) => boolean) {
    this.#isAsked = isAsked
  }

  /** Call it before the command starts. */
  follow(command: CommandRef): FollowedCommand {
    const running: Running = { ...command, tried: new Map(), failures: new Map() }
    this.#running.add(running)
    return {
      note: () => this.#describe(running),
      end: () => this.#end(running),
    }
  }

  isRunning(command: CommandRef): boolean {
    return this.#behind(command).length > 0
  }

  /** @param summary What its request would say, as in "connect to example.com:443". */
  noteAttempt(target: Target, summary: string): void {
    for (const { tried } of this.#behind(target))
      if (tried.size < MOST_KEPT) tried.set(summary, nameOf(target))
  }

  noteFailure(failure: FailedConnection): void {
    this.#tell(failure, `failed: ${failure.reason}${ADVICE[failure.cause]}`)
  }

  /** For one HTTP request on a connection that the proxy reads. */
  noteRefusedRequest(target: Target, reason: string): void {
    this.#tell(target, `had a request refused: ${reason}`)
  }

  noteCut(target: Target): void {
    this.#tell(target, 'was closed, because the rule or grant that allowed it has ended.')
  }

  noteDenial(target: Target, denial: Failure): void {
    this.#denials.set(keyOf(target), { denial, command: target })
  }

  denialOf(target: Target): Failure | undefined {
    return this.#denials.get(keyOf(target))?.denial
  }

  #end(running: Running): void {
    const { owner, command } = running
    if (!this.#running.delete(running) || this.isRunning(running)) return
    for (const [key, { command: denied }] of [...this.#denials])
      if (denied.owner === owner && denied.command === command) this.#denials.delete(key)
    this.ended.emit({ owner, command })
  }

  /** A connection whose command is unknown may be that of any command of its owner. */
  #behind({ owner, command }: CommandRef): Running[] {
    return [...this.#running].filter(
      (running) => running.owner === owner && (command === null || running.command === command),
    )
  }

  #tell(target: Target, what: string): void {
    for (const { failures } of this.#behind(target))
      if (failures.size < MOST_KEPT) failures.set(nameOf(target), what)
  }

  #describe({ owner, tried, failures }: Running): string | null {
    const waiting = [...tried.keys()].filter((summary) => this.#isAsked(owner, summary))
    const failed = [...failures].filter(([name]) => !waiting.some((summary) => tried.get(summary) === name))
    const sentences = [
      waiting.length > 0 &&
        `A request to ${waiting.join(', and to ')} is waiting for the user. Tell them that it is in Drawbridge. A command that is still running goes on once they allow it; one that gave up has to be run again.`,
      ...failed.slice(0, MOST_TOLD).map(([name, what]) => `A connection to ${name} ${what}`),
      failed.length > MOST_TOLD && `Connections to ${failed.length - MOST_TOLD} more hosts failed.`,
    ]
    return sentences.filter(Boolean).join(' ') || null
  }
}

function nameOf({ host, port }: Target): string {
  return spellTarget({ host: asLocalhost(host), port })
}
