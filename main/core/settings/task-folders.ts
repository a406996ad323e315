// The folders that tasks have, or have had, beside the allowlist.
//
// Such a folder is open only to the client that holds its grant, and closes with that grant. What the client
// wrote there stays, so the folder is remembered, and guards go on distrusting it until the user says otherwise.
import { z } from 'zod'
import { Signal } from '../../lib/signal.ts'
import type { Folder } from '../../model/confinement.ts'
import { Failure } from '../../model/failure.ts'
import { type Grant, ownFolderOf } from '../../model/grant.ts'
import type { SealedFile, Seals } from '../keychain/seals.ts'
import type { Grants } from '../requests/grants.ts'

export class TaskFolders {
  /** Fires when a folder opens, closes or is forgotten. */
  readonly changed = new Signal()
  readonly #grants: Grants
  readonly #file: SealedFile<string[]>
  #remembered: string[]

  constructor({ seals, grants }: { seals: Seals; grants: Grants }) {
    this.#grants = grants
    this.#file = seals.open({ file: 'task-folders.json', version: 1, schema: z.array(z.string()) })
    this.#remembered = this.#file.load().value ?? []
    const follow = (grant: Grant): void => {
      const path = ownFolderOf(grant)
      if (path === undefined) return
      if (!this.#remembered.includes(path)) this.#remember([...this.#remembered, path])
      this.changed.emit()
    }
    grants.given.on(follow)
    grants.ended.on(follow)
  }

  /** Of live and of ended tasks. */
  get remembered(): readonly string[] {
    return this.#remembered
  }

  /** Those that this client's tasks have now, or without a client, those of all live tasks. */
  open(clientId?: string): string[] {
    return this.#grants
      .list()
      .filter(({ grant }) => clientId === undefined || grant.clientId === clientId)
      .flatMap(({ grant }) => ownFolderOf(grant) ?? [])
  }

  forget(path: string): void {
    if (this.open().includes(path)) throw new Failure('conflict', `A task still has ${path}. End it first.`)
    this.#remember(this.#remembered.filter((each) => each !== path))
    this.changed.emit()
  }

  #remember(paths: string[]): void {
    this.#remembered = paths
    // Without the key, saving would strip the seal, and the next start would reject the whole list.
    if (!this.#file.wouldUnseal()) this.#file.saveOrWarn(paths)
  }
}

/** The folders, with these paths as writable ones. A path that is listed already keeps what it hides. */
export function withWritable(folders: readonly Folder[], paths: readonly string[]): readonly Folder[] {
  if (paths.length === 0) return folders
  const byPath = new Map(folders.map((folder) => [folder.path, folder]))
  for (const path of paths) byPath.set(path, { path, hide: [], ...byPath.get(path), access: 'write' })
  return [...byPath.values()]
}
