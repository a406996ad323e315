// Follows the projects in which clients can write. A project is a writable allowed folder, a granted
// folder, or any other folder that a sandbox is given to write.
import { randomUUID } from 'node:crypto'
import { cleanText } from '../../core/audit/redact.ts'
import { folderOf, isInside } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import type { EndWriting, Writer } from '../../core/processes/writers.ts'
import { withWritable } from '../../core/settings/task-folders.ts'
import { logged } from '../../lib/diagnostics.ts'
import type { NamedWriter } from './attribution.ts'
import { FollowedProject, type ProjectParts } from './followed-project.ts'
import { IDLE_MS } from './thread.ts'

const TEND_EVERY_MS = 15_000
const LONGEST_TITLE = 300
/** A run with a worktree of its own writes these parts of its repository. */
const INSIDE_OF_REPOSITORY = /\/\.(git|worktrees)(\/.*)?$/

type Parts = Needs<'settings' | 'taskFolders' | 'grants' | 'clients' | 'keychain'> & ProjectParts

export class Projects {
  readonly #parts: Parts
  readonly #followed = new Map<string, FollowedProject>()
  readonly #tending = setInterval(() => this.#tend(), TEND_EVERY_MS).unref()

  constructor(parts: Parts) {
    this.#parts = parts
    parts.settings.changed.on(() => {
      for (const project of this.#followed.values()) project.distrustQueue()
    })
  }

  get all(): FollowedProject[] {
    return [...this.#followed.values()]
  }

  of(folder: string, wasInterrupted = false): FollowedProject {
    const project = this.#followed.get(folder) ?? new FollowedProject(this.#parts, folder, wasInterrupted)
    this.#followed.set(folder, project)
    return project
  }

  /** The projects in which these paths lie, and those that lie in them. */
  around({ kind, paths }: Pick<Writer, 'kind' | 'paths'>): FollowedProject[] {
    const { settings, taskFolders } = this.#parts
    const writable = withWritable(settings.folders, taskFolders.open()).filter(
      ({ access }) => access === 'write',
    )
    const allowed = writable.map(({ path }) => path)
    const folders = (paths ?? allowed).flatMap((path) => {
      const top = folderOf(path, writable)?.path
      const known = [...this.#followed.keys()]
      const outer = known.filter((folder) => isInside(path, folder) && isInside(folder, top ?? '/'))
      const inner = [...allowed, ...known].filter((folder) => isInside(folder, path))
      return [...(outer.length > 0 ? outer : this.#newFolderFor(path, kind, top)), ...inner]
    })
    return [...new Set(folders)].map((folder) => this.of(folder))
  }

  begin(writer: Writer): EndWriting | Promise<EndWriting> {
    const { clients, keychain } = this.#parts
    const named: NamedWriter = {
      ...writer,
      id: randomUUID(),
      name: clients.get(writer.owner)?.name ?? 'a program',
      // Most commands change nothing, and then nobody reads it.
      get title() {
        return cleanText(writer.title, LONGEST_TITLE, keychain.secrets)
      },
    }
    const projects = this.around(writer)
    const end = (): Promise<void> | undefined => allOf(projects.map((project) => project.end(named)))
    const start = (): EndWriting | Promise<EndWriting> =>
      allOf(projects.map((project) => project.begin(named)))?.then(() => end) ?? end
    return allOf(projects.map((project) => project.firstState()))?.then(start) ?? start()
  }

  async close(): Promise<void> {
    clearInterval(this.#tending)
    await Promise.all(this.all.map((project) => project.close()))
  }

  /** The least that covers the work, since all of an allowed folder may be too large for a copy. */
  #newFolderFor(path: string, kind: Writer['kind'], allowed: string | undefined): string[] {
    const { grants, circumstances } = this.#parts
    if (circumstances().privacy.paths.some((each) => isInside(path, each))) return []
    if (kind !== 'edit') {
      const repository = path.replace(INSIDE_OF_REPOSITORY, '')
      return [allowed && !isInside(repository, allowed) ? allowed : repository]
    }
    const granted = grants
      .list()
      .flatMap(({ grant: { scope } }) => (scope.kind === 'folder' ? scope.path : []))
    const folder = granted.find((each) => isInside(path, each) && isInside(each, allowed ?? '/')) ?? allowed
    return folder ? [folder] : []
  }

  /** The system gives a user few inotify queues, so a project at rest gives its own back. */
  #tend(): void {
    for (const project of this.all) {
      if (project.isBusy || performance.now() - project.usedAt < IDLE_MS) project.tend()
      else {
        this.#followed.delete(project.folder)
        this.#parts.thread.call('forget', project.folder).catch(logged('Leaving a project'))
        void project.close()
      }
    }
  }
}

function allOf(waits: readonly (Promise<void> | undefined)[]): Promise<void> | undefined {
  return waits.some((wait) => wait) ? Promise.all(waits).then(() => undefined) : undefined
}
