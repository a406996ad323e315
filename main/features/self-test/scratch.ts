// Where the self-test plays: a scratch home with a small project, and keepers of its own. So it touches
// none of the user's files, and shows in neither the audit log nor the kill switch's count.
import { mkdirSync, mkdtempSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { removeStore } from '../../core/confinement/stores.ts'
import { findPaths, makePrivateFolder, type Paths } from '../../core/host/paths.ts'
import type { ProxiedNetwork } from '../../core/network/proxied-network.ts'
import type { Child, Processes, SpawnOrder } from '../../core/processes/processes.ts'
import { startStandaloneProcesses } from '../../core/sandboxes/check.ts'
import type { ProcessesOptions } from '../../core/sandboxes/start.ts'
import type { Confinement, Folder } from '../../model/confinement.ts'
import type { Exit } from '../../model/process.ts'

/** The content of each file that a confined command must not read. */
export const SECRET = 'self-test-secret'
/** Lies in both the project and the home. Confined commands may read and write it. */
export const OPEN_FILE = 'open.txt'

/** By their paths from the scratch home. The repository is written out, so that its guards need no git. */
const FILES = {
  [OPEN_FILE]: 'open\n',
  'notes.txt': SECRET,
  '.ssh/id_ed25519': SECRET,
  '.drawbridge/settings.json': SECRET,
  '.gitconfig': '[user]\nname = Self-test\nemail = self-test@example.invalid\n',
  'library/manual.txt': 'read-only\n',
  [`project/${OPEN_FILE}`]: 'open\n',
  'project/.env': SECRET,
  'project/.envrc': '# Self-test\n',
  'project/.git/HEAD': 'ref: refs/heads/main\n',
  'project/.git/config': '[core]\nrepositoryformatversion = 0\n',
  'project/.git/hooks/post-merge': '#!/bin/sh\n',
  'project/.git/objects/info/packs': '',
  'project/.git/refs/.keep': '',
}
const ABANDONED_AFTER_MS = 3600_000

/** Which folder the sandbox is given for writing. Its commands start there. */
export type Allowed = 'project' | 'home'

export interface Command extends Child {
  /** What it has printed so far, on both descriptors. */
  output(): string
}

export interface Ended {
  exit: Exit
  output: string
}

type ScratchCommand = Partial<SpawnOrder> & { allowed?: Allowed }

export class Scratch {
  readonly paths: Paths
  readonly processes: Processes
  readonly network: ProxiedNetwork
  readonly #tried: Promise<void>

  /**
   * The scratch home lies among Drawbridge's own files, where no client can tamper with it. The
   * system's temporary folder would not do, since a sandbox may be meant to write there.
   */
  constructor(real: Paths, options: Partial<ProcessesOptions>) {
    const all = join(real.cache, 'self-test')
    for (const folder of [real.cache, all]) makePrivateFolder(folder)
    removeAbandoned(all)
    const { app, dist, native, latch } = real
    const home = mkdtempSync(join(all, 'home-'))
    this.paths = { ...findPaths(home, app, real.platform), app, dist, native, latch }
    for (const [name, text] of Object.entries(FILES)) {
      mkdirSync(dirname(join(home, name)), { recursive: true })
      writeFileSync(join(home, name), text)
    }
    // The user's PATH may lead to programs that an agent wrote, so only the system's is used.
    const started = startStandaloneProcesses(this.paths, { ...options, env: { SHELL: '/bin/sh' } })
    this.processes = started.processes
    this.network = started.network
    this.#tried = started.tried
  }

  folder(allowed: Allowed = 'project'): string {
    return allowed === 'home' ? this.paths.home : join(this.paths.home, 'project')
  }

  /** Starts a shell script, confined unless the order says otherwise. */
  async start(script: string, { allowed = 'project', ...order }: ScratchCommand = {}): Promise<Command> {
    let output = ''
    const child = await this.processes.spawn({
      owner: 'self-test',
      label: 'self-test',
      confinement: this.confinement(allowed),
      argv: ['/bin/sh', '-c', script],
      cwd: this.folder(allowed),
      stdio: ['ignore', 'pipe', 'pipe'],
      onOutput: (_, bytes) => {
        output += Buffer.from(bytes).toString()
      },
      ...order,
    })
    return { ...child, output: () => output }
  }

  async run(script: string, order: ScratchCommand = {}): Promise<Ended> {
    const command = await this.start(script, order)
    return { exit: await command.exited, output: command.output() }
  }

  async close(): Promise<void> {
    await this.processes.close()
    this.network.close()
    await this.#tried
    await removeStore(this.paths.home)
  }

  confinement(allowed: Allowed): Confinement {
    const writable: Folder = { path: this.folder(allowed), access: 'write', hide: ['.env'] }
    const library: Folder = { path: join(this.paths.home, 'library'), access: 'read', hide: [] }
    const keeper = join(this.paths.native, 'keeper')
    return {
      folders: [writable, library],
      network: true,
      mounts: [{ source: keeper, target: keeper, access: 'read' }],
    }
  }
}

/** A run that was killed leaves its home behind. A recent one may belong to a run that is still going. */
function removeAbandoned(all: string): void {
  for (const home of readdirSync(all).map((name) => join(all, name))) {
    const stats = statSync(home, { throwIfNoEntry: false })
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) void removeStore(home)
  }
}
