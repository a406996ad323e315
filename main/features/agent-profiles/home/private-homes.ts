// All the private homes. They can hold conversations that exist nowhere else, so only the user deletes one.
import { join } from 'node:path'
import type { AgentHome } from '../../../../preload/contract/agent-homes.ts'
import { namesIn } from '../../../core/confinement/git-layout.ts'
import { lstatOf } from '../../../core/confinement/guards.ts'
import type { View } from '../../../core/window/view.ts'
import { Signal } from '../../../lib/signal.ts'
import { Failure } from '../../../model/failure.ts'
import { LEDGER_FILE, readLedger } from './ledger.ts'
import { type HomeParts, PrivateHome } from './private-home.ts'

export class PrivateHomes {
  readonly #parts: HomeParts
  readonly #folder: string
  readonly #opened = new Map<string, PrivateHome>()
  readonly #changed = new Signal()
  #revision = 0

  constructor(parts: HomeParts, view: View) {
    this.#parts = parts
    this.#folder = join(parts.core.paths.cache, 'agents')
    view.slice('agentHomesRevision', () => this.#revision, [this.#changed])
    view.handle('agentHomes.list', () => this.#list())
    view.plan('agentHomes.delete', ({ id }) => {
      const home = this.#list().find((each) => each.id === id)
      if (!home) throw new Failure('not_found', 'That private home is no longer there.')
      return {
        summary: `Delete the private home ${id}`,
        detail: { ...home.madeFor },
        run: () => this.open(id).delete(),
      }
    })
  }

  open(id: string): PrivateHome {
    const known = this.#opened.get(id)
    if (known) return known
    const home = new PrivateHome(this.#parts, id, join(this.#folder, id))
    home.changed.on(() => {
      this.#revision++
      this.#changed.emit()
    })
    this.#opened.set(id, home)
    return home
  }

  #list(): AgentHome[] {
    const homes = namesIn(this.#folder).flatMap((id): AgentHome[] => {
      const path = join(this.#folder, id)
      // Each run replaces the ledger, which sets its folder's time.
      const stats = lstatOf(path)
      if (!stats?.isDirectory()) return []
      const { madeFor = null } = readLedger(join(path, LEDGER_FILE))
      return [{ id, path, madeFor, usedAt: stats.mtimeMs, isInUse: this.#opened.get(id)?.isInUse ?? false }]
    })
    return homes.sort((a, b) => b.usedAt - a.usedAt)
  }
}
