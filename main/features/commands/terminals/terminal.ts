// A program on a pseudo-terminal, its screen, and who has the keyboard.

import pLimit from 'p-limit'
import type { TerminalView } from '../../../../preload/contract/activity.ts'
import type { Child } from '../../../core/processes/processes.ts'
import { Pty } from '../../../core/processes/pty.ts'
import { ScreenLink } from '../../../core/screens/screen-link.ts'
import type { ScreenApi } from '../../../core/screens/screen-worker.entry.ts'
import type { Descriptors } from '../../../lib/descriptors.ts'
import { newId } from '../../../lib/ids.ts'
import { waitFor } from '../../../lib/waiting.ts'
import type { WorkerLink } from '../../../lib/worker-link.ts'
import { Failure } from '../../../model/failure.ts'
import { spawnShell, TERMINAL_ENV } from '../shell.ts'
import type { Spawner } from '../spawner.ts'
import { Task, type TaskLaunch } from '../task.ts'
import { type InputMode, type Visibility, visibilityAt } from './typed-text.ts'

const INPUT_MODES: readonly InputMode[] = ['echoed', 'hidden', 'raw']
/** Beyond this much unparsed output, the program has to wait. */
const MAX_UNPARSED_BYTES = 128 * 1024

export interface TerminalLaunch extends TaskLaunch {
  cols: number
  rows: number
  /** The one folder that it can write, if it is opened under a folder grant. */
  writesOnly: string | null
}

export class Terminal extends Task {
  readonly screen: ScreenLink
  readonly writesOnly: string | null
  /** Counts the changes to the screen. */
  revision = 0
  applicationCursor = false
  takenOver = false
  /** The client has closed it. Only the user still sees it. */
  closed = false
  #pty: Pty | null = null
  #unparsed = 0
  #prompt = ''
  /** Clients send calls in parallel, and the keys of two must not be mixed. */
  readonly inTurn = pLimit(1)

  constructor(launch: TerminalLaunch, worker: WorkerLink<ScreenApi>) {
    super(newId('pty'), launch)
    this.screen = new ScreenLink(this.id, worker)
    this.writesOnly = launch.writesOnly
  }

  /** @param onEnd Called once, also if the start fails. */
  async start(processes: Spawner, launch: TerminalLaunch, onEnd: () => void): Promise<void> {
    try {
      await this.screen.open(launch.cols, launch.rows)
      this.#pty = await Pty.open(launch.cols, launch.rows, (bytes) => void this.#parse(bytes))
      const { slave } = this.#pty
      const wiring = { env: TERMINAL_ENV, stdio: [slave, slave, slave], terminal: true } as const
      this.child = await spawnShell(processes, launch, wiring)
      void this.#endWithProgram(this.child).then(onEnd)
    } catch (error) {
      await this.#closePty()
      onEnd()
      throw error
    }
  }

  override view(): TerminalView {
    return { ...super.view(), takenOver: this.takenOver }
  }

  /** Called before anything passes to or from the client, since the user can take over in mid-call. */
  assertClientHasIt(): void {
    if (!this.takenOver) return
    throw new Failure(
      'denied',
      `The user has taken over terminal ${this.id}, so it can be neither written nor read. Try again when they have handed it back.`,
    )
  }

  /** Of what is typed next. */
  visibility(system: Descriptors): Visibility {
    const mode = this.#pty && INPUT_MODES[system.inputModeOf(this.#pty.slave)]
    return visibilityAt(mode ?? 'hidden', this.#prompt)
  }

  setTakenOver(on: boolean): void {
    this.takenOver = on
    // What one of the two had sent must not arrive amid the other's typing.
    this.#pty?.dropUnwritten()
    this.announce()
  }

  write(text: string): void {
    if (this.#pty?.write(text) !== false) return
    throw new Failure(
      'too_large',
      'The terminal holds at most 1 MB of input that its program has not read. Wait for it, or type less.',
    )
  }

  async resize(cols: number, rows: number): Promise<void> {
    await this.screen.resize(cols, rows)
    this.#pty?.resize(cols, rows)
    this.revision++
    this.changed.emit()
  }

  /** As with a terminal window, the end of its program ends whatever else runs in it. */
  async #endWithProgram(child: Child): Promise<void> {
    const exit = await child.exited
    await this.killProcesses()
    await this.#closePty()
    this.exit = exit
    this.endedAt = Date.now()
    this.announce()
  }

  async #closePty(): Promise<void> {
    const pty = this.#pty
    this.#pty = null
    pty?.close()
    await waitFor(this.changed, () => this.#unparsed === 0, {})
    await this.screen.close()
  }

  async #parse(bytes: Buffer): Promise<void> {
    this.#unparsed += bytes.length
    if (this.#unparsed > MAX_UNPARSED_BYTES) this.#pty?.setPaused(true)
    try {
      const { answer, applicationCursor, prompt } = await this.screen.write(bytes)
      this.applicationCursor = applicationCursor
      this.#prompt = prompt
      if (answer) this.#pty?.write(answer)
    } catch {
      // A program that nobody can see must not go on.
      void this.stop('a failure of its screen')
    }
    this.#unparsed -= bytes.length
    if (this.#unparsed <= MAX_UNPARSED_BYTES / 2) this.#pty?.setPaused(false)
    this.revision++
    this.changed.emit()
  }
}
