// What main knows of one sandbox whose connections pass the proxy: its way in, and the commands that run in it.
import { expected } from '../../lib/diagnostics.ts'
import type { RunningSandbox } from '../processes/sandbox.ts'
import type { Entrance } from './messages.ts'

export interface RunningCommand {
  label: string
  /** The pid of its warden inside the sandbox. It is unknown if the command failed to start. */
  warden: Promise<number | undefined>
  ended: AbortController
}

export class ProxiedSandbox {
  readonly id: number
  readonly owner: string
  readonly commands = new Set<RunningCommand>()
  /** The ports that were opened on the machine one by one, which the next proxy must open too. */
  readonly openedPorts = new Set<{ port: number; machinePort: number }>()
  entrance: Entrance
  running: RunningSandbox | null = null
  /** Whether a proxy has served it, so that the next proxy must serve it too. */
  isAttached = false
  hasEnded = false
  /** The proxy has asked about a connection since the last command started, so it may reuse the answer. */
  mayHavePermissions = false
  /** The machine's ports at the proxy's last look. Null before one, and if a sandbox had ports of its own then. */
  machinePortsSeen: readonly number[] | null = null
  #latest: RunningCommand | null = null

  constructor(id: number, owner: string, entrance: Entrance) {
    this.id = id
    this.owner = owner
    this.entrance = entrance
  }

  add(command: RunningCommand): void {
    this.commands.add(command)
    this.#latest = command
  }

  /** The command whose processes hold the socket with that inode. */
  async commandOf(inode: number): Promise<RunningCommand | null> {
    // A command can connect, send and exit before its connection is seen.
    if (this.commands.size === 0) return this.#latest
    const commands = [...this.commands]
    if (commands.length === 1 && (inode !== 0 || commands[0] === this.#latest)) return commands[0] ?? null
    const holder =
      inode === 0
        ? undefined
        : await this.running?.wardenHolding(inode).catch(expected('The sandbox has ended'))
    if (!holder) return null
    const wardens = await Promise.all(commands.map(({ warden }) => warden))
    return commands[wardens.indexOf(holder)] ?? null
  }
}
