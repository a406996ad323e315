// Linux: a layer shows one of the user's tool folders, and keeps a sandbox's changes to it in the owner's store.
// native/layers/layers-linux.h says how they are mounted. Where one cannot be, the sandbox stays as bubblewrap built
// it: a toolchain is read-only, and a cache is the owner's own.
import { createHash } from 'node:crypto'
import { close, closeSync, mkdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import pLimit, { type LimitFunction } from 'p-limit'
import { type Descriptors, loadDescriptors, orFail, type Pair } from '../../../lib/descriptors.ts'
import { doNothing } from '../../../lib/diagnostics.ts'
import type { Health } from '../../health/health.ts'
import { abbreviateHome, type Paths } from '../../host/paths.ts'
import type { Processes } from '../../processes/processes.ts'
import type { RunningSandbox } from '../../processes/sandbox.ts'
import type { Store } from '../stores.ts'

export interface Layer {
  /** The user's folder, by its real path. */
  source: string
  /** Where the sandbox shows it. */
  target: string
}

/** The mounts that one owner's sandboxes share, for as long as any of them lives. */
interface Shared {
  sandboxes: number
  /** The namespace that holds the mounts, and then one descriptor for each overlay. */
  descriptors: number[]
  /** Sandboxes are served one after the other, or two could each mount the same layer. */
  queue: LimitFunction
}

interface Addons {
  system: Descriptors
  refresh(overlays: readonly number[]): Promise<void>
}

const CHECK = { id: 'tool-layers', title: 'Your tools in the sandbox' }

export class Layers {
  readonly #core: { paths: Paths; health: Health }
  readonly #processes: Pick<Processes, 'capture'>
  readonly #shared = new Map<string, Shared>()
  /** By store and folder, since a layer can fail for one owner alone. */
  readonly #failures = new Map<string, { target: string; cause: string }>()
  #addons: Addons | null = null

  constructor(core: { paths: Paths; health: Health }, processes: Pick<Processes, 'capture'>) {
    this.#core = core
    this.#processes = processes
  }

  /** Resolves with what to call before each command, so that it sees the user's folders as they are then. */
  async attach(
    layers: readonly Layer[],
    store: Store,
    running: RunningSandbox,
  ): Promise<() => Promise<void>> {
    if (layers.length === 0) return () => Promise.resolve()
    const folder = join(store.folder, 'layers')
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    // A store that was emptied is another folder at the same path.
    const { ino, birthtimeMs } = statSync(folder)
    const shared = this.#share(`${folder} ${ino} ${birthtimeMs}`, running)
    await shared.queue(() => this.#mount(layers, folder, shared, running))
    return () => this.#load().refresh(shared.descriptors.slice(1))
  }

  #share(key: string, running: RunningSandbox): Shared {
    const shared = this.#shared.get(key) ?? { sandboxes: 0, descriptors: [], queue: pLimit(1) }
    this.#shared.set(key, shared)
    shared.sandboxes++
    void running.ended.then(async () => {
      await shared.queue(doNothing)
      if (--shared.sandboxes > 0) return
      this.#shared.delete(key)
      // The last close unmounts, which waits for the disk.
      for (const descriptor of shared.descriptors.splice(0)) close(descriptor, doNothing)
    })
    return shared
  }

  async #mount(
    layers: readonly Layer[],
    folder: string,
    shared: Shared,
    running: RunningSandbox,
  ): Promise<void> {
    const { system } = this.#load()
    const input = layers.flatMap(({ source, target }) => [source, makeLayerFolder(folder, source), target])
    const originals = shared.descriptors.slice(0, 1)
    const namespace = await running.namespace()
    const opened = [namespace]
    try {
      const [near, far] = orFail<Pair>(system.socketPair())
      opened.push(near, far)
      const { exit, stdout, stderr } = await this.#processes.capture(
        [join(this.#core.paths.native, 'layers'), originals.length > 0 ? 'join' : 'make'],
        {
          cwd: '/',
          input: input.map((path) => `${path}\0`).join(''),
          descriptors: [namespace, far, ...originals],
        },
      )
      for (let next = system.receive(near); next >= 0; next = system.receive(near))
        shared.descriptors.push(next)
      // The kill switch ends helpers too, and that says nothing about layers.
      if (exit.signal === 'SIGKILL') return
      const causes = exit.code === 0 ? stdout.toString().split('\n').slice(0, -1) : []
      this.#report(layers, folder, (index) => causes[index] ?? (stderr.trim() || 'Too many folders'))
    } finally {
      for (const descriptor of opened) closeSync(descriptor)
    }
  }

  #report(layers: readonly Layer[], folder: string, causeOf: (index: number) => string): void {
    const { health, paths } = this.#core
    const hadFailures = this.#failures.size > 0
    for (const [index, { target }] of layers.entries()) {
      const [key, cause] = [`${folder}\0${target}`, causeOf(index)]
      if (cause) this.#failures.set(key, { target, cause })
      else this.#failures.delete(key)
    }
    const [first] = this.#failures.values()
    if (!first) {
      if (hadFailures) health.report({ ...CHECK, state: 'ok', detail: 'Each tool folder has its layer.' })
      return
    }
    const others = this.#failures.size > 1 ? ` and ${this.#failures.size - 1} more` : ''
    health.report({
      ...CHECK,
      state: 'warning',
      detail: `No layer can be put over ${abbreviateHome(first.target, paths.home)}${others} (${first.cause}). Confined commands find such a folder read-only, or empty if it is a cache.`,
      mend: 'Layers need Linux 5.11 or later with overlayfs, ~/.cache on a local disk, and no mount inside the folder.',
    })
  }

  #load(): Addons {
    if (this.#addons) return this.#addons
    const { native } = this.#core.paths
    const addon = { exports: {} as Pick<Addons, 'refresh'> }
    process.dlopen(addon, join(native, 'refresh.node'))
    this.#addons = { system: loadDescriptors(native), refresh: addon.exports.refresh }
    return this.#addons
  }
}

/** No sandbox can reach this folder but through the overlay. */
function makeLayerFolder(all: string, source: string): string {
  const folder = join(all, createHash('sha256').update(source).digest('hex').slice(0, 16))
  for (const name of ['changes', 'work', 'merged'])
    mkdirSync(join(folder, name), { recursive: true, mode: 0o700 })
  return folder
}
