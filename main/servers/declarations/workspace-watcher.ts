// Tells when one of a workspace's config files may have changed.
import { type FSWatcher, watch } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { realOrSame } from '../../confinement/places.ts'
import { errnoOf, messageOf } from '../../failure.ts'
import { CONFIG_FILES } from './config-files.ts'

/** An editor's save is several events, with the file empty or missing in between. */
const SETTLE_MS = 100

export class WorkspaceWatcher {
  readonly #workspace: string
  readonly #onChange: () => void
  #watchers: FSWatcher[] = []
  #settling: NodeJS.Timeout | undefined

  constructor(workspace: string, onChange: () => void) {
    this.#workspace = workspace
    this.#onChange = onChange
  }

  /** Call before each reading, since folders come and go. Gives the cause if something cannot be watched. */
  renew(): string | null {
    const outdated = this.#watchers
    let problem: string | null = null
    // Folders and not files, which editors replace. A link's target is watched where it really is.
    const paths = CONFIG_FILES.map(({ name }) => join(this.#workspace, name)).flatMap((file) => [
      file,
      dirname(file),
      realOrSame(file),
    ])
    this.#watchers = [...Map.groupBy(paths, (path) => dirname(path))].flatMap(([folder, inside]) => {
      const names = new Set(inside.map((path) => basename(path)))
      try {
        const watcher = watch(folder, (_event, name) => {
          if (name === null || names.has(name)) this.#settle()
        })
        return [watcher.on('error', () => this.#settle())]
      } catch (error) {
        if (!['ENOENT', 'ENOTDIR', 'EACCES'].includes(errnoOf(error) ?? '')) problem = messageOf(error)
        return []
      }
    })
    for (const watcher of outdated) watcher.close()
    return problem
  }

  close(): void {
    clearTimeout(this.#settling)
    for (const watcher of this.#watchers.splice(0)) watcher.close()
  }

  #settle(): void {
    this.#settling ??= setTimeout(() => {
      this.#settling = undefined
      this.#onChange()
    }, SETTLE_MS)
  }
}
