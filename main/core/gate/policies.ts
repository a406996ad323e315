// The settings as they apply to each client. A policy stays the same object until something changes.
import { type Client, hasNetwork, networkOf, reachesMore } from '../../model/client.ts'
import type { Folder, Places } from '../../model/confinement.ts'
import type { Policy } from '../../model/decision.ts'
import type { Settings } from '../../model/settings.ts'
import type { Clients } from '../clients/clients.ts'
import type { KeptTasks } from '../clients/kept-tasks.ts'
import type { LentCredentials } from '../clients/lent-credentials.ts'
import type { NetworkChoices } from '../clients/network-choices.ts'
import { narrowTo } from '../hide/narrow-to.ts'
import type { Paths } from '../host/paths.ts'
import type { LiveSettings } from '../settings/live-settings.ts'
import { type TaskFolders, withWritable } from '../settings/task-folders.ts'

interface Parts {
  paths: Paths
  settings: LiveSettings
  clients: Clients
  places: Places
  networkChoices: NetworkChoices
  lentCredentials: LentCredentials
  keptTasks: KeptTasks
  taskFolders: TaskFolders
}

export class Policies {
  readonly #parts: Parts
  #cache = new WeakMap<Client, Policy>()

  constructor(parts: Parts) {
    this.#parts = parts
    const forget = (): void => {
      this.#cache = new WeakMap()
    }
    parts.settings.changed.on(forget)
    parts.taskFolders.changed.on(forget)
    parts.clients.changed.on(forget)
    parts.networkChoices.changed.on(forget)
    parts.keptTasks.changed.on(forget)
    parts.lentCredentials.changed.on(forget)
  }

  of(client: Client): Policy {
    const policy = this.#cache.get(client) ?? this.#build(client)
    this.#cache.set(client, policy)
    return policy
  }

  /** The most that a client and its runs can have: the allowlist, and the folders of the first starter's tasks. */
  outerFoldersOf(clientId: string): readonly Folder[] {
    const { clients, settings, taskFolders } = this.#parts
    const parentId = clients.get(clientId)?.parentId
    return parentId
      ? this.outerFoldersOf(parentId)
      : withWritable(settings.folders, taskFolders.open(clientId))
  }

  #build(client: Client): Policy {
    const { paths, settings, places, networkChoices, lentCredentials } = this.#parts
    const cap = this.#capOf(client)
    const own = networkOf(client)
    return {
      strict: settings.current.strictApprovals,
      access: cap.access === 'full' ? client.access : 'confined',
      // A run's commands would otherwise share the host's loopback, and so get around its private one.
      network: cap.network && hasNetwork(client) && client.origin.kind !== 'run',
      connections: reachesMore(own, cap.connections) ? cap.connections : own,
      folders: client.origin.kind === 'run' ? foldersOfRun(client.origin, cap.folders) : cap.folders,
      allowlist: settings.current.allowlist,
      credentials: { ...settings.current.credentials, ...lentCredentials.of(client.id) },
      remotes: networkChoices.current.remotes,
      keptTasks: this.#parts.keptTasks.list(),
      home: paths.home,
      tmp: places.tmpOf(client.id),
      own: [paths.data, paths.profile, paths.cache],
      ownHosts: ownHostsOf(settings.current.http),
    }
  }

  /** A client with no parent is capped by the allowlist and its tasks, and one whose parent has gone has nothing. */
  #capOf({ id, parentId }: Client): Pick<Policy, 'access' | 'network' | 'connections' | 'folders'> {
    if (parentId === undefined)
      return { access: 'full', network: true, connections: 'open', folders: this.outerFoldersOf(id) }
    const parent = this.#parts.clients.get(parentId)
    return parent ? this.of(parent) : { access: 'confined', network: false, connections: 'off', folders: [] }
  }
}

function ownHostsOf({ enabled, tunnel, publicUrl }: Settings['http']): string[] {
  if (!enabled) return []
  // A quick tunnel has another name at every start.
  if (tunnel === 'quick') return ['*.trycloudflare.com']
  if (!publicUrl) return []
  const { hostname, port } = new URL(publicUrl)
  return [`${hostname}:${port || 443}`]
}

function foldersOfRun(
  { folder, readOnly }: { folder: string; readOnly?: boolean },
  allowed: readonly Folder[],
): Folder[] {
  return narrowTo(folder, allowed).map((one) => (readOnly ? { ...one, access: 'read' } : one))
}
