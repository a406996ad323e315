// What a server's sandbox holds, and which clients already have as much.
import { basename, dirname, join, resolve } from 'node:path'
import type { Client } from '../../clients/client.ts'
import type { Confinement, Folder, Mount } from '../../confinement/confinement.ts'
import { SYSTEM, TOOLCHAINS } from '../../confinement/known-paths.ts'
import { fixedPaths, realOrSame } from '../../confinement/places.ts'
import type { Core } from '../../core.ts'

import { narrowTo } from '../../gate/policies.ts'
import { expandHome, isInside } from '../../paths.ts'
import { folderOf } from '../../settings/folders.ts'
import { broken, type Declared } from '../declarations/declaration.ts'
import type { StdioLaunch } from '../declarations/launch.ts'
import { statOf } from '../receipts/files.ts'
import { foldersUpFrom } from '../receipts/packages.ts'
import type { Reference } from '../receipts/references.ts'

const PROJECT_MARKS = ['package.json', 'pyproject.toml', 'requirements.txt', 'Gemfile', 'deno.json', 'go.mod']

export interface Reach {
  /** Null for an HTTP server and for an unconfined one. */
  confinement: Confinement | null
  /** What a client must hold to be offered its tools. */
  needs: { folders: readonly Folder[]; network: boolean; isUnconfined: boolean }
  /** What it may read beside its folders, so that it can run. */
  reads: string[]
}

type Surroundings = Pick<Core, 'paths' | 'settings' | 'places'>

/** The allowed folders that a server works in. */
export function foldersOf({ workspace, declaration }: Declared, { settings, paths }: Surroundings): Folder[] {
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
  core: Surroundings,
): Reach {
  const own = foldersOf(entry, core)
  if (!launch?.confined)
    return { confinement: null, needs: { folders: own, network: true, isUnconfined: !!launch }, reads: [] }

  const { paths, places, settings } = core
  const { own: private_, credentials } = fixedPaths(paths)
  const shown = [
    ...SYSTEM,
    ...TOOLCHAINS.map((name) => join(paths.home, name)),
    ...own.map(({ path }) => path),
  ]
  const isShown = (path: string): boolean => shown.some((folder) => isInside(path, folder))
  const isSecret = (path: string): boolean =>
    /^\/(proc|sys|dev)\//.test(realOrSame(path)) ||
    ['own', 'hidden', 'credentials'].includes(places.natureOf(realOrSame(path), settings.folders))
  const isTooWide = (folder: string): boolean =>
    folder === '/tmp' ||
    [...private_, ...credentials].some((path) => isInside(path, folder)) ||
    settings.folders.some(({ path }) => path !== folder && isInside(path, folder))

  const code = references.filter(({ isCode }) => isCode || !entry.workspace)
  const secret = code.find(({ real, isCode }) => isCode && isSecret(real))
  if (secret) throw broken(`It would run ${secret.real}, which is hidden from every sandbox.`)

  const folders = new Set<string>()
  const files = new Set<string>()
  const showFolder = (folder: string): boolean => {
    const isFit = realOrSame(folder) === folder && !isTooWide(folder) && !isSecret(folder)
    if (isFit && !isShown(folder)) folders.add(folder)
    return isFit
  }
  for (const { path, real, isCode } of code.filter((reference) => !isSecret(reference.real))) {
    for (const file of new Set([resolve(path), real].filter((each) => !isShown(each)))) {
      const { project, modules } = isCode ? surroundingsOf(file) : { project: undefined, modules: [] }
      for (const folder of modules) showFolder(realOrSame(folder))
      if (!(project && showFolder(project))) files.add(file)
    }
  }
  if (launch.cwd !== paths.home && !isShown(launch.cwd) && !showFolder(launch.cwd))
    throw broken(
      `Its working folder ${launch.cwd} holds too much to show in a sandbox. Allow it, or name another.`,
    )

  const isCovered = (path: string): boolean =>
    [...folders].some((each) => each !== path && isInside(path, each))
  const extra = [...folders].filter((folder) => !isCovered(folder))
  const single = [...files].filter((file) => !isCovered(file))
  const readOnly = (path: string): Folder[] =>
    narrowTo(path, settings.folders).map((folder) => ({ ...folder, access: 'read' }))
  // What lies in another allowed folder goes in as a folder, so that its hide patterns hold.
  const mounted = [...extra.filter((path) => !folderOf(path, settings.folders)), ...single]
  return {
    confinement: {
      folders: [...own, ...extra.flatMap(readOnly)],
      network: launch.network,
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

/** Where a program's own imports and libraries are. */
function surroundingsOf(file: string): { project: string | undefined; modules: string[] } {
  const above = foldersUpFrom(dirname(file))
  const has = (folder: string, name: string): boolean => statOf(join(folder, name)) !== undefined
  const prefix = basename(dirname(file)) === 'bin' && has(dirname(file), '../lib') ? above[1] : undefined
  const project =
    above.findLast((folder) => basename(folder) === 'node_modules') ??
    prefix ??
    above.find((folder) => PROJECT_MARKS.some((mark) => has(folder, mark)))
  const modules = prefix ? [] : above.filter((folder) => has(folder, 'node_modules'))
  return { project, modules: modules.map((folder) => join(folder, 'node_modules')) }
}

/** A server's tools would otherwise be a way around the client's own limits. */
export function isWithin(
  { needs }: Reach,
  client: Client,
  { clients, policies }: Pick<Core, 'clients' | 'policies'>,
): boolean {
  const policy = policies.of(client)
  // A run's policy never has the network, so its own setting counts, under those of its starters.
  const hasNetwork = (each: Client | undefined): boolean =>
    each?.network === true && (each.parentId === undefined || hasNetwork(clients.get(each.parentId)))
  if (client.pairedAt === null || client.origin.kind === 'browser') return false
  if (needs.network && !hasNetwork(client)) return false
  // The user lends an unconfined server to the clients that they paired, not to whatever those start.
  if (needs.isUnconfined && client.origin.kind === 'run' && policy.access !== 'full') return false
  return needs.folders.every(({ path, access }) => {
    const held = folderOf(path, policy.folders)
    return held !== undefined && (access === 'read' || held.access === 'write')
  })
}
