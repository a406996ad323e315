// What an owner's sandboxes share and keep between calls: their /tmp and their caches.

import { createHash, randomUUID } from 'node:crypto'
import { mkdirSync, realpathSync, renameSync, utimesSync } from 'node:fs'
import { chmod, lstat, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { Clock } from '../../lib/clock/steady-clock.ts'
import { expected, logged } from '../../lib/diagnostics.ts'
import { makePrivateFolder, type Paths } from '../host/paths.ts'

const KEPT_UNUSED_MS = 30 * 24 * 3600_000
const DISCARDED = '.discarded'

export interface Store {
  folder: string
  tmp: string
  /** Makes the folder that stands in for `path`. */
  cacheFor(path: string): string
}

export function storeFolder(paths: Paths, owner: string): string {
  makePrivateFolder(paths.cache)
  // An owner's name may hold any character.
  const name = createHash('sha256').update(owner).digest('hex').slice(0, 16)
  return join(realpathSync(paths.cache), 'sandboxes', name)
}

export function openStore(paths: Paths, owner: string): Store {
  const folder = storeFolder(paths, owner)
  const made = (path: string): string => {
    mkdirSync(path, { recursive: true, mode: 0o700 })
    return path
  }
  const tmp = made(join(folder, 'tmp'))
  utimesSync(folder, new Date(), new Date())
  // Side by side, never nested: a sandbox could swap a folder inside one for a link to anywhere.
  return { folder, tmp, cacheFor: (path) => made(join(folder, 'caches', encodeURIComponent(path))) }
}

/** Removes the stores that no sandbox has used for 30 days, such as those of finished runs. */
export async function pruneStores(paths: Paths, clock: Clock): Promise<void> {
  const all = join(paths.cache, 'sandboxes')
  for (const name of await readdir(all).catch(() => [])) {
    const stats = await lstat(join(all, name)).catch(() => null)
    const isUnused = stats && clock.earliest() - stats.mtimeMs > KEPT_UNUSED_MS
    if (isUnused || name.endsWith(DISCARDED)) await removeStore(join(all, name))
  }
}

/** Gives the store's new place. A sandbox that starts while it is being deleted there gets a new store. */
export function moveStoreAside(paths: Paths, owner: string): string {
  const { folder } = openStore(paths, owner)
  const aside = `${folder}-${randomUUID()}${DISCARDED}`
  renameSync(folder, aside)
  return aside
}

export function discardStore(paths: Paths, owner: string): Promise<void> {
  try {
    return removeStore(moveStoreAside(paths, owner))
  } catch {
    // A full disk can refuse the new name.
    return removeStore(storeFolder(paths, owner))
  }
}

export function removeStore(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true })
  return remove()
    .catch(() => unlock(folder).then(remove))
    .catch(logged('Removing a store'))
}

/** Go makes its cache read-only, and the kernel locks a layer's work folder. No process of the owner's is left. */
async function unlock(folder: string): Promise<void> {
  await chmod(folder, 0o700).catch(expected('The removal that follows reports what is left'))
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => []))
    if (entry.isDirectory()) await unlock(join(folder, entry.name))
}
