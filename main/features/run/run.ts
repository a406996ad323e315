// One run of `drawbridge run`, from its start until its last process ends, and the terminal that shows it.
import { constants } from 'node:os'
import type { TerminalRunView } from '../../../preload/contract/run.ts'
import type { OpenedPort } from '../../core/network/network.ts'
import { settlesWithin } from '../../core/processes/deadline.ts'
import type { LimitedChild } from '../../core/processes/sandbox.ts'
import { Signal } from '../../lib/signal.ts'
import type { ClientRef } from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import type { Exit } from '../../model/process.ts'
import { type CliLink, OWN_FAILURE } from './cli-link.ts'
import type { RunTerminal } from './run-terminal.ts'

const { SIGCONT, SIGHUP, SIGKILL } = constants.signals
/** How long a program has to save its work once its terminal has closed. */
const HANG_UP_MS = 5000
const LEAVE_MS = 3000

export interface RunFacts {
  id: string
  client: ClientRef
  /** As it is shown, without secrets. */
  command: string
  folder: string
  /** It outlives the terminals that show it. */
  isDetached: boolean
  /** Null if all its streams are pipes or files. */
  terminal: RunTerminal | null
}

export class Run {
  readonly facts: RunFacts
  readonly startedAt = Date.now()
  /** Fires when something in `view()` changes. */
  readonly changed = new Signal()
  /** By the port inside. */
  readonly openedPorts = new Map<number, OpenedPort>()
  exit: Exit | null = null
  endedAt: number | null = null
  stoppedBy: string | null = null
  #unverified: string | null = null
  #child: LimitedChild | null = null
  #link: CliLink | null = null
  #isSuspended = false
  #hangingUp: NodeJS.Timeout | undefined
  /** Those that came before the command had started. */
  readonly #earlySignals: number[] = []

  constructor(facts: RunFacts) {
    this.facts = facts
  }

  get isRunning(): boolean {
    return this.endedAt === null
  }

  get hasEndedByItself(): boolean {
    return this.exit !== null && !this.stoppedBy && !this.#unverified
  }

  view(): TerminalRunView {
    const { id, client, command, folder, isDetached, terminal } = this.facts
    const { startedAt, exit, endedAt, stoppedBy } = this
    return {
      ...{ id, client, command, cwd: folder, confined: true, startedAt, exit, endedAt, stoppedBy },
      unverified: this.#unverified,
      place: !isDetached ? 'terminal' : this.#link ? 'attached' : 'detached',
      hasScreen: terminal !== null,
      openedPorts: [...this.openedPorts].map(([port, { machinePort }]) => ({ port, machinePort })),
    }
  }

  /** Says it in the terminal that shows the run, if one does. */
  note(text: string): void {
    this.#link?.note(text)
  }

  /** From now on that relay reads the run's terminal, until it goes. */
  showIn(link: CliLink): void {
    const { terminal } = this.facts
    this.#link = link
    terminal?.stopReading()
    link.shown.on((bytes) => terminal?.copy(bytes))
    link.resized.on((size) => terminal?.resize(size))
    link.signalled.on((number) => this.#signal(number))
    void link.closed().then(() => this.#loseTerminal())
    this.changed.emit()
  }

  /** Shows a detached run in this terminal, in place of any other. */
  async attach(link: CliLink): Promise<void> {
    const { id, terminal, isDetached } = this.facts
    if (!isDetached || !terminal)
      throw new Failure(
        'conflict',
        `${id} belongs to the terminal that started it. Only a run that was started with --detach can be attached.`,
      )
    while (this.#link) {
      const other = this.#link
      other.exit(0, { lastWords: 'the run was attached in another terminal.' })
      // A relay that is suspended cannot answer. It reads nothing either, and leaves when it is continued.
      if (!(await settlesWithin(LEAVE_MS, other.closed()))) other.close()
      await other.closed()
    }
    if (!this.isRunning) {
      link.draw(`${(await terminal.frame()).drawing}\r\n`)
      return this.#tellExit(link, '')
    }
    this.showIn(link)
    const drawing = await terminal.drawingFor(link.size)
    await link.handOver(new Map([['t', terminal.pty.master]]), drawing)
    this.#signal(constants.signals.SIGWINCH)
  }

  /** Resolves once the command has exited, and whatever it left behind has been ended. */
  async follow(child: LimitedChild): Promise<void> {
    this.#child = child
    this.#link?.tell('S')
    child.pipes[4]?.on('data', (reports: Buffer) => this.#hear(reports))
    for (const number of this.#earlySignals.splice(0)) this.#signal(number)
    if (this.stoppedBy) void child.kill()
    this.exit = await child.exited
    this.stoppedBy = child.stoppedByLimit?.() ?? this.stoppedBy
    if (!(await child.kill())) this.#unverified = 'Some of its processes have not been seen to end.'
    child.pipes[4]?.destroy()
  }

  /** Tells the terminal how the run has ended. */
  async end(lastWords: string): Promise<void> {
    clearTimeout(this.#hangingUp)
    for (const { close } of this.openedPorts.values()) close()
    this.openedPorts.clear()
    this.endedAt = Date.now()
    const link = this.#link
    if (link) this.#tellExit(link, lastWords)
    this.changed.emit()
    // The relay has yet to read the last output.
    await link?.closed()
    this.facts.terminal?.close()
  }

  /** @param by As in "the user". */
  async stop(by: string): Promise<void> {
    if (this.exit) return
    this.stoppedBy ??= by
    await this.#child?.kill()
  }

  #tellExit(link: CliLink, more: string): void {
    const { exit, stoppedBy } = this
    const stopped = stoppedBy && `stopped by ${stoppedBy === 'the user' ? 'you, in the window' : stoppedBy}.`
    const lastWords = [stopped, this.#unverified, more].filter(Boolean).join(' ')
    if (!exit) link.exit(OWN_FAILURE, { lastWords })
    else if (stoppedBy) link.exit(128 + SIGKILL, { lastWords })
    else if (exit.signal === null) link.exit(exit.code, { lastWords })
    else {
      const signal = constants.signals[exit.signal as NodeJS.Signals] ?? SIGKILL
      link.exit(128 + signal, { signal, lastWords })
    }
  }

  /** The first process passes it to the command's process group. */
  #signal(number: number): void {
    if (number === SIGCONT) this.#isSuspended = false
    if (this.#child) this.#child.pipes[4]?.write(Buffer.of(number))
    else this.#earlySignals.push(number)
  }

  #hear(reports: Buffer): void {
    if (reports.includes('K')) this.#link?.tell('K')
    if (!reports.includes('T') || this.#isSuspended) return
    this.#isSuspended = true
    if (this.#link) this.#link.tell('T')
    else this.#signal(SIGCONT)
  }

  #loseTerminal(): void {
    this.#link = null
    if (!this.isRunning) return
    this.facts.terminal?.startReading()
    if (!this.facts.isDetached) {
      if (!this.#child) void this.stop('the closing of its terminal')
      this.#signal(SIGHUP)
      this.#hangingUp = setTimeout(() => void this.stop('the closing of its terminal'), HANG_UP_MS)
    }
    if (this.#isSuspended) this.#signal(SIGCONT)
    this.changed.emit()
  }
}
