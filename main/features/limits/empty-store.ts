import { rm } from 'node:fs/promises'
import { moveStoreAside, openStore } from '../../core/confinement/stores.ts'
import type { Needs } from '../../core/needs.ts'
import { Failure } from '../../model/failure.ts'

/** Stops the owner's processes, and deletes its /tmp and caches. */
export async function emptyStore(
  { paths, processes }: Needs<'paths' | 'processes'>,
  owner: string,
): Promise<void> {
  const old = moveStoreAside(paths, owner)
  // A process in the store could swap a folder for a link while it is deleted.
  const stopped = processes.stopOwner(owner)
  openStore(paths, owner)
  if ((await stopped).survivors.length > 0)
    throw new Failure('unavailable', `A process could not be stopped, so the old store is kept in ${old}.`)
  // Go makes its cache read-only.
  await processes.capture(['/bin/sh', '-c', 'chmod -R u+rwX "$0"', old], { cwd: '/' })
  await rm(old, { recursive: true, force: true })
}
