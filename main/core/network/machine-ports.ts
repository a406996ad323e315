// Main's own look at the ports that the machine listens on, which costs far less than a message to the proxy.
import type { Paths } from '../host/paths.ts'
import { checked, loadKernel } from './proxy/kernel.ts'
import { DIAGNOSIS_PROTOCOL, SocketTable } from './proxy/socket-table.ts'

export class MachinePorts {
  readonly #paths: Pick<Paths, 'native' | 'platform'>
  #table: SocketTable | null = null

  constructor(paths: Pick<Paths, 'native' | 'platform'>) {
    this.#paths = paths
  }

  /** Whether the machine listens on exactly these ports. A macOS sandbox shares the loopback, so it never differs. */
  are(ports: readonly number[]): boolean {
    if (this.#paths.platform !== 'linux') return true
    if (!this.#table) {
      const kernel = loadKernel(this.#paths.native)
      this.#table = new SocketTable(kernel, checked(kernel.openNetlink(DIAGNOSIS_PROTOCOL)))
    }
    const now = this.#table.listeningPorts()
    return now.size === ports.length && ports.every((port) => now.has(port))
  }
}
