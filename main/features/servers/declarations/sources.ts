// Every server that is declared right now: the user's own, then each allowed folder's.
import { isDeepStrictEqual } from 'node:util'
import type { Needs } from '../../../core/needs.ts'
import { Signal } from '../../../lib/signal.ts'
import { readUserEntries, readWorkspace } from './config-files.ts'
import type { Declared, Entry } from './declaration.ts'
import { isDrawbridge } from './itself.ts'
import { WorkspaceWatcher } from './workspace-watcher.ts'

export class Sources {
  /** Also fires when the allowed folders may have changed. */
  readonly changed = new Signal()
  readonly #core: Needs<'paths' | 'settings' | 'watches'>
  readonly #watchers = new Map<string, WorkspaceWatcher>()
  readonly #entries = new Map<string | null, Entry[]>()

  constructor(core: Needs<'paths' | 'settings' | 'watches'>) {
    this.#core = core
  }

  list(): Entry[] {
    return [...this.#entries.values()].flat()
  }

  /** Takes in the settings as they are now. */
  followSettings(): void {
    const workspaces = this.#core.settings.folders.map(({ path }) => path)
    for (const [workspace, watcher] of this.#watchers) {
      if (workspaces.includes(workspace)) continue
      watcher.close()
      this.#watchers.delete(workspace)
      this.#entries.delete(workspace)
    }
    this.#load(null)
    for (const workspace of workspaces.filter((each) => !this.#watchers.has(each))) {
      this.#watchers.set(
        workspace,
        new WorkspaceWatcher(workspace, this.#core.watches, () => this.refresh(workspace)),
      )
      this.#load(workspace)
    }
    this.changed.emit()
  }

  refresh(workspace: string | null): void {
    if (workspace === null) this.#core.settings.refresh()
    else if (!this.#watchers.has(workspace)) return
    const before = this.#entries.get(workspace)
    if (!isDeepStrictEqual(this.#load(workspace), before)) this.changed.emit()
  }

  /** Reads the file again, since a watcher can be late or silent. It has no effects. */
  isCurrent(entry: Declared): boolean {
    return this.#read(entry.workspace).some((other) => isDeepStrictEqual(other, entry))
  }

  close(): void {
    for (const watcher of this.#watchers.values()) watcher.close()
    this.#watchers.clear()
  }

  #load(workspace: string | null): Entry[] {
    if (workspace) this.#watchers.get(workspace)?.renew()
    const entries = this.#read(workspace)
    this.#entries.set(workspace, entries)
    return entries
  }

  #read(workspace: string | null): Entry[] {
    const { paths, settings } = this.#core
    const entries = workspace
      ? readWorkspace(workspace, paths.home)
      : readUserEntries(settings.current.mcpServers, paths.settings, paths.home)
    return entries.map((entry) => {
      if (entry.kind !== 'declared' || !isDrawbridge(entry.declaration, paths, settings.current.http))
        return entry
      const { declaration: _declaration, ...origin } = entry
      return { ...origin, kind: 'skipped', cause: 'This entry is Drawbridge itself.' }
    })
  }
}
