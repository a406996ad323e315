// What a job and a terminal have in common: a client's command, from its start until its last process ends.
import { constants } from 'node:os'
import type { TaskView } from '../../../preload/contract/activity.ts'
import type { LimitedChild } from '../../core/processes/sandbox.ts'
import type { CommandPlan } from '../../core/programs/command-plan.ts'
import { Signal } from '../../lib/signal.ts'
import { waitFor } from '../../lib/waiting.ts'
import type { ClientRef } from '../../model/client.ts'
import type { Confinement } from '../../model/confinement.ts'
import type { Exit } from '../../model/process.ts'
import type { CommandChild } from './spawner.ts'

const SHOWN_COMMAND_CHARS = 2000
/** A process that cannot be killed, as on a dead network mount, must not hold up the answer for good. */
const WIND_UP_MS = 5000

export interface TaskLaunch {
  client: ClientRef
  plan: CommandPlan
  /** Null when unconfined. */
  confinement: Confinement | null
}

/** The part of a launch that is shown. */
export type TaskOrigin = Omit<TaskLaunch, 'plan'> & { plan: Pick<CommandPlan, 'command' | 'cwd'> }

export abstract class Task {
  readonly id: string
  readonly client: ClientRef
  readonly command: string
  readonly cwd: string
  readonly confinement: Confinement | null
  startedAt = Date.now()
  /** Fires on output, and when the state changes. */
  readonly changed = new Signal()
  /** Fires when something in `view()` changes. */
  readonly stateChanged = new Signal()
  exit: Exit | null = null
  endedAt: number | null = null
  stoppedBy: string | null = null
  protected child: (LimitedChild & CommandChild) | null = null
  #hasOutlastedKill = false

  constructor(id: string, { client, plan, confinement }: TaskOrigin) {
    this.id = id
    this.client = { id: client.id, name: client.name }
    this.command = shorten(plan.command, SHOWN_COMMAND_CHARS)
    this.cwd = plan.cwd
    this.confinement = confinement
  }

  get running(): boolean {
    return this.endedAt === null
  }

  /** Why its stop cannot be vouched for, as a sentence. Null if it can, or if nothing stopped it. */
  get unverified(): string | null {
    if (this.#hasOutlastedKill)
      return 'Some of its processes have not been seen to end, and may still be running.'
    return (this.stoppedBy && this.child?.unverified) || null
  }

  view(): TaskView {
    const { id, client, command, cwd, startedAt, exit, endedAt } = this
    return {
      id,
      client,
      command,
      cwd,
      confined: this.confinement !== null,
      startedAt,
      exit,
      endedAt,
      stoppedBy: this.#whatStoppedIt(),
      unverified: this.unverified,
    }
  }

  /** The fields of a result that say how it stands. */
  status(): { running: boolean; exit_code: number | null; signal?: string; stop_verified?: false } {
    const signal = this.exit?.signal
    return {
      running: this.running,
      exit_code: this.exit?.code ?? null,
      ...(signal && { signal }),
      ...(this.unverified && { stop_verified: false }),
    }
  }

  /** How it stands, as a sentence. */
  describeStatus(): string {
    const doubt = this.unverified ? ` The stop is not verified. ${this.unverified}` : ''
    if (!this.exit) return `Still running.${doubt}`
    const by = this.#whatStoppedIt()
    const stopped = by ? `Stopped by ${by}. ` : ''
    const rest =
      this.running && !this.#hasOutlastedKill ? ' Processes that it started are still running.' : ''
    return stopped + describeExit(this.exit) + rest + doubt
  }

  /** Resolves when its last process has ended, with what the audit log keeps of that. */
  async ending(): Promise<Record<string, unknown>> {
    await waitFor(this.stateChanged, () => !this.running, {})
    return this.outcome()
  }

  /** How it stands, for the audit log. */
  outcome(): Record<string, unknown> {
    const by = this.#whatStoppedIt()
    return { ...this.status(), ...(by && { stopped_by: by }) }
  }

  /** Which limit it has met, if any, and what to do about that. */
  limitNote(output: string): string | null {
    return this.child?.limitNote?.(output) ?? null
  }

  /** Which of its changes to git's config and hooks wait for the user. */
  heldNote(): string | null {
    return this.child?.heldNote?.() ?? null
  }

  networkNote(): string | null {
    return this.child?.networkNote?.() ?? null
  }

  #whatStoppedIt(): string | null {
    return this.child?.stoppedByLimit?.() ?? this.stoppedBy
  }

  /** Ends every process of it, and resolves when they are gone. */
  stop(by: string): Promise<void> {
    return this.kill(by)
  }

  /** The same, with no time for it to do anything more. */
  async kill(by: string): Promise<void> {
    if (!this.running) return
    this.stoppedBy ??= by
    await this.killProcesses()
    if (!this.#hasOutlastedKill) await this.endsWithin(WIND_UP_MS)
  }

  /** Frees what it holds, once it has ended and is no longer listed. */
  dispose(): void {
    // Only some kinds of task hold anything.
  }

  protected async killProcesses(): Promise<void> {
    const { child } = this
    if (!child || (await child.kill())) return
    this.#hasOutlastedKill = true
    this.announce()
    void child.ended.then(() => {
      this.#hasOutlastedKill = false
      this.announce()
    })
  }

  protected endsWithin(ms: number): Promise<boolean> {
    return waitFor(this.stateChanged, () => !this.running, { until: Date.now() + ms })
  }

  protected announce(): void {
    this.stateChanged.emit()
    this.changed.emit()
  }
}

export function shorten(text: string, chars: number): string {
  return text.length > chars ? `${text.slice(0, chars).toWellFormed()}…` : text
}

function describeExit({ code, signal }: Exit): string {
  if (signal) return `Killed by ${signal}.`
  if (code === 0) return 'Exit code 0.'
  // This is how a shell reports that a signal ended its last command.
  const likely = Object.entries(constants.signals).find(([, number]) => number + 128 === code)
  return `Failed with exit code ${code}${likely ? `, which usually means ${likely[0]}` : ''}.`
}
