// The live connections, as the proxy reports them.
import { Signal } from '../../lib/signal.ts'
import type { Report } from './messages.ts'
import type { Connection } from './network.ts'
import type { ProxiedSandbox } from './proxied-sandbox.ts'

export class Connections {
  readonly changed = new Signal()
  readonly ended = new Signal<Connection>()
  readonly #live = new Map<number, Connection>()

  list(): Connection[] {
    return [...this.#live.values()].map((connection) => ({ ...connection }))
  }

  take(report: Report, sandboxOf: (id: number) => ProxiedSandbox | undefined): void {
    for (const { id, sandbox: sandboxId, inode, hasEnded, sent, received, ...rest } of report) {
      const sandbox = sandboxOf(sandboxId)
      const { host, port, command, openedAt } = rest
      const opened = sandbox && { id: String(id), owner: sandbox.owner, host, port, command, openedAt }
      const known = this.#live.get(id) ?? opened
      if (!known) continue
      const connection = Object.assign(known, { sent, received })
      this.#live.set(id, connection)
      if (hasEnded) this.#end(id, connection)
      else if (inode !== 0)
        void sandbox?.commandOf(inode).then((found) => {
          connection.command = found?.label ?? null
          this.changed.emit()
        })
    }
    this.changed.emit()
  }

  /** For when the proxy has died, and taken them all with it. */
  endAll(): void {
    for (const [id, connection] of this.#live) this.#end(id, connection)
    this.changed.emit()
  }

  #end(id: number, connection: Connection): void {
    this.#live.delete(id)
    this.ended.emit(connection)
  }
}
