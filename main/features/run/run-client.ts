// The identity under which a run acts: a client of its own, and a folder that only its sandbox mounts. That
// folder holds the run's socket to Drawbridge's tools, and a copy of the relay.
import { copyFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { makePrivateFolder, type Paths } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import type { Bridge, Identify, StopServing } from '../../model/bridge.ts'
import type { Client, Peer } from '../../model/client.ts'
import type { Mount } from '../../model/confinement.ts'
import { Failure } from '../../model/failure.ts'

export type RunClientParts = Needs<'paths' | 'clients' | 'processes'>

export const IN_TERMINAL = 'the user, on the command line'

/** What `drawbridge` is on a run's PATH, so that a client's usual entry for it works there. */
const COMMAND_INSIDE = `#!/bin/sh
[ "$*" = connect ] && exec "\${0%/*}/../relay" connect --run
echo 'drawbridge: inside a run, only \`drawbridge connect\` works.' >&2
exit 125
`

export function linkFolders(paths: Paths): string {
  return join(paths.cache, 'run-links')
}

export class RunClient {
  readonly client: Client
  readonly mount: Mount
  /** Whether a process of the run has connected to Drawbridge's tools. */
  hasConnected = false
  readonly #core: RunClientParts
  #serving: Promise<StopServing> | null = null

  /** Until `furnish`, the client is not listed, and can do nothing, since it has neither a socket nor a process. */
  constructor(core: RunClientParts, { id, name, folder }: { id: string; name: string; folder: string }) {
    this.#core = core
    const origin = { kind: 'run', folder } as const
    this.client = core.clients.addApplicant({
      ...{ id, name, origin, pairedAt: null },
      ...{ access: 'confined', network: true, byHost: true },
    })
    const source = join(linkFolders(core.paths), id)
    // macOS has no mounts, so there a run uses the real path.
    const target = core.paths.platform === 'linux' ? '/run/drawbridge' : source
    this.mount = { source, target, access: 'read' }
  }

  /** Where the run finds a file of its folder. */
  inside(name: 'relay' | 'bin'): string {
    return join(this.mount.target, name)
  }

  /** Call it once the run's task is allowed. */
  async furnish(bridge: Bridge): Promise<void> {
    if (!this.#serving) {
      this.#core.clients.add(this.client, IN_TERMINAL)
      const { source } = this.mount
      makePrivateFolder(join(source, 'bin'))
      copyFileSync(join(this.#core.paths.native, 'relay'), join(source, 'relay'))
      writeFileSync(join(source, 'bin/drawbridge'), COMMAND_INSIDE, { mode: 0o700 })
      this.#serving = bridge.serveSocket(join(source, 'run.sock'), this.#door(), { atOnce: true })
    }
    await this.#serving
  }

  /** This also ends its processes, its requests and its grants. */
  async remove(): Promise<void> {
    this.#core.clients.remove(this.client.id, 'the end of the run')
    const stopServing = await this.#serving?.catch(() => null)
    stopServing?.()
    rmSync(this.mount.source, { recursive: true, force: true })
  }

  #door(): Identify {
    const { id } = this.client
    // Judged once, as the connection opens: later, the same process id may be another process's.
    const verdicts = new WeakMap<Peer, boolean>()
    return async (peer) => {
      if (!verdicts.has(peer))
        verdicts.set(peer, peer.uid === process.getuid?.() && this.#core.processes.ownerOf(peer.pid) === id)
      if (!verdicts.get(peer) || !this.#core.clients.get(id))
        throw new Failure('denied', 'This socket belongs to a run that you are not part of.')
      this.hasConnected = true
      return id
    }
  }
}
