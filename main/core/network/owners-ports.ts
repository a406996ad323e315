// Tells which ports an owner's sandboxes listen on, and opens single ones on the machine.
import { logged } from '../../lib/diagnostics.ts'
import { Failure } from '../../model/failure.ts'
import { portsSchema } from './messages.ts'
import type { OpenedPort } from './network.ts'
import type { ProxiedSandbox } from './proxied-sandbox.ts'
import type { ProxySupervisor } from './proxy-supervisor.ts'

export class OwnersPorts {
  readonly #supervisor: ProxySupervisor
  readonly #sandboxes: ReadonlyMap<number, ProxiedSandbox>

  constructor(supervisor: ProxySupervisor, sandboxes: ReadonlyMap<number, ProxiedSandbox>) {
    this.#supervisor = supervisor
    this.#sandboxes = sandboxes
  }

  async listening(owner: string): Promise<number[]> {
    return [...(await this.#sandboxByPort(owner)).keys()].sort((a, b) => a - b)
  }

  async open(owner: string, port: number): Promise<OpenedPort> {
    const sandbox = (await this.#sandboxByPort(owner)).get(port)
    if (!sandbox) throw new Failure('not_found', `Nothing listens on port ${port} in that sandbox.`)
    const proxy = await this.#supervisor.ready()
    const answer = await proxy.call('openPort', { sandbox: sandbox.id, port, machinePort: 0 })
    const machinePort = portsSchema.element.parse(answer)
    const opened = { port, machinePort }
    sandbox.openedPorts.add(opened)
    const close = (): void => {
      if (sandbox.openedPorts.delete(opened)) this.#close(sandbox, machinePort)
    }
    return { machinePort, close }
  }

  /** Has a new proxy open what the last one had open. */
  async reopen(sandbox: ProxiedSandbox): Promise<void> {
    for (const opened of sandbox.openedPorts) {
      await this.#supervisor.current
        ?.call('openPort', { sandbox: sandbox.id, ...opened })
        .catch(logged("Opening a sandbox's port again"))
      // It may have been closed before the proxy was listening there.
      if (!sandbox.openedPorts.has(opened)) this.#close(sandbox, opened.machinePort)
    }
  }

  #close(sandbox: ProxiedSandbox, machinePort: number): void {
    this.#supervisor.current?.notify('closePort', { sandbox: sandbox.id, machinePort })
  }

  async #sandboxByPort(owner: string): Promise<Map<number, ProxiedSandbox>> {
    const found = new Map<number, ProxiedSandbox>()
    for (const sandbox of [...this.#sandboxes.values()]) {
      if (sandbox.owner !== owner || !sandbox.isAttached) continue
      const ports = await this.#supervisor.current?.call('listeningPorts', sandbox.id)
      for (const port of portsSchema.parse(ports ?? [])) found.set(port, sandbox)
    }
    return found
  }
}
