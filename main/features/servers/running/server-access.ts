// What a server's sandbox holds, and which clients already have as much.
import { resolve } from 'node:path'
import { realOrSame } from '../../../core/confinement/places.ts'
import { narrowTo } from '../../../core/hide/narrow-to.ts'
import { expandHome, folderOf } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import { OwnCode, type OwnCodeContext } from '../../../core/programs/own-code.ts'
import type { Reference } from '../../../core/programs/references.ts'
import { realFolder } from '../../../core/settings/folders.ts'
import { type Client, hasNetwork } from '../../../model/client.ts'
import type { Confinement, Folder, Mount } from '../../../model/confinement.ts'
import { broken, type Declared } from '../declarations/declaration.ts'
import type { ServerLaunch, StdioLaunch } from '../declarations/launch.ts'

export interface ServerAccess {
  /** Null for an HTTP server and for an unconfined one. */
  confinement: Confinement | null
  /** What a client must hold to be offered its tools. */
  needs: { folders: readonly Folder[]; network: boolean; isUnconfined: boolean }
  /** What it may read beside its folders, so that it can run. */
  reads: string[]
}

/** The allowed folders that a server works in. */
export function foldersOf(
  { workspace, declaration }: Declared,
  { settings, paths }: OwnCodeContext,
): Folder[] {
  if (workspace) return narrowTo(workspace, settings.folders)
  if (declaration.transport === 'http' || !declaration.confined) return []
  if (!declaration.folders) return [...settings.folders]
  return declaration.folders.flatMap((path) =>
    narrowTo(realOrSame(resolve(paths.home, expandHome(path, paths.home))), settings.folders),
  )
}

export function reachOf(
  entry: Declared,
  launch: StdioLaunch | null,
  references: readonly Reference[],
  core: OwnCodeContext,
): ServerAccess {
  const own = foldersOf(entry, core)
  if (!launch?.confined)
    return { confinement: null, needs: { folders: own, network: true, isUnconfined: !!launch }, reads: [] }

  const { paths, settings } = core
  const code = new OwnCode(core, own)
  const secret = references.find(({ real, isCode }) => isCode && code.isSecret(real))
  if (secret) throw broken(`It would run ${secret.real}, which is hidden from every sandbox.`)
  for (const reference of references)
    if (reference.isCode || !entry.workspace) code.add(reference, entry.workspace !== null)
  if (launch.cwd !== paths.home && !code.addFolder(launch.cwd))
    throw broken(
      `Its working folder ${launch.cwd} holds too much to show in a sandbox. Allow it, or name another.`,
    )

  const { folders: extra, files: single } = code
  const readOnly = (path: string): Folder[] =>
    narrowTo(path, settings.folders).map((folder) => ({ ...folder, access: 'read' }))
  // What lies in another allowed folder goes in as a folder, so that its hide patterns hold.
  const mounted = [...extra.filter((path) => !folderOf(path, settings.folders)), ...single]
  return {
    confinement: {
      folders: [...own, ...extra.flatMap(readOnly)],
      network: launch.hosts ? 'hosts' : launch.network ? 'open' : 'off',
      mounts: mounted.map((path): Mount => ({ source: realOrSame(path), target: path, access: 'read' })),
    },
    needs: {
      folders: [...own, ...[...extra, ...single].flatMap(readOnly)],
      network: launch.network,
      isUnconfined: false,
    },
    reads: [...extra, ...single].sort(),
  }
}

/**
 * The folders that a server is told are its roots. Servers put roots in the place of the folders in their
 * arguments, so one that the user has narrowed that way gets none.
 */
export function rootsOf(entry: Declared, launch: ServerLaunch, core: OwnCodeContext): string[] {
  if (launch.transport === 'http' || !launch.confined) return []
  const isFolder = (word: string): boolean => word !== '' && realFolder(resolve(launch.cwd, word)) !== null
  const namesFolder = launch.args.some((arg) => isFolder(arg.replace(/^--?[\w-]+=/, '')))
  return namesFolder ? [] : foldersOf(entry, core).map(({ path }) => path)
}

/** A server's tools would otherwise be a way around the client's own limits. */
export function isWithin(
  { needs }: ServerAccess,
  client: Client,
  { clients, policies }: Needs<'clients' | 'policies'>,
): boolean {
  const policy = policies.of(client)
  // A run's policy never has the network, so its own setting counts, under those of its starters.
  const reachesNetwork = (each: Client | undefined): boolean =>
    each !== undefined &&
    hasNetwork(each) &&
    (each.parentId === undefined || reachesNetwork(clients.get(each.parentId)))
  if (client.pairedAt === null || client.origin.kind === 'browser') return false
  if (needs.network && !reachesNetwork(client)) return false
  // The user lends an unconfined server to the clients that they paired, not to whatever those start.
  if (needs.isUnconfined && client.origin.kind === 'run' && policy.access !== 'full') return false
  return needs.folders.every(({ path, access }) => {
    const held = folderOf(path, policy.folders)
    return held !== undefined && (access === 'read' || held.access === 'write')
  })
}
