// A Linux sandbox's file system, mounted from a list. Nothing is there that is not named here.
import { existsSync, readlinkSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { isInside } from '../host/paths.ts'
import type { SandboxSpec } from './backend.ts'
import { foldersBetween, lstatOf } from './guards.ts'
import { CACHES, SYSTEM } from './known-paths.ts'
import { entranceInTmp, realOrSame } from './places.ts'
import { WindowsPaths } from './wsl.ts'

export const KEEPER_INSIDE = '/run/sandbox/keeper'
export const CONFIG_INSIDE = '/run/sandbox/config'
export const COPIES_INSIDE = '/run/sandbox/git'

export type Entry =
  /** `empty` is read-only once built, so that a write beside an allowed folder fails and is not lost. */
  | { kind: 'empty' | 'memory' | 'proc' | 'dev'; target: string }
  | { kind: 'link'; target: string; source: string }
  | {
      kind: 'system' | 'folder' | 'toolchain' | 'store' | 'chosen'
      target: string
      source: string
      access: 'read' | 'write'
    }

export class Layout {
  readonly windows = new WindowsPaths()
  readonly #entries = new Map<string, Entry>()

  constructor(spec: SandboxSpec) {
    const { paths, visible, spellings, mounts, privateTmp, store, config, globalGitConfig, env } = spec
    const { home } = paths
    const folders = [...visible.folders, ...visible.gitFolders]
    const own = (kind: 'system' | 'toolchain' | 'folder', path: string): Entry => ({
      kind,
      target: path,
      source: path,
      access: 'read',
    })

    this.#add({ kind: 'proc', target: '/proc' })
    this.#add({ kind: 'dev', target: '/dev' })
    this.#add({ kind: 'empty', target: '/run' })
    for (const target of ['/tmp', '/var/tmp'])
      this.#add(
        privateTmp
          ? { kind: 'memory', target }
          : { kind: 'store', target, source: store.tmp, access: 'write' },
      )
    for (const { path, access } of folders)
      if (!isInside(path, '/proc') && !isInside(path, '/dev'))
        this.#add({ kind: 'folder', target: path, source: path, access })

    for (const path of SYSTEM) {
      const stats = lstatOf(path)
      if (stats?.isSymbolicLink())
        this.#addUnlessAllowed({ kind: 'link', target: path, source: readlinkSync(path) })
      else if (stats) this.#addUnlessAllowed(own('system', path))
    }
    // systemd-resolved and NetworkManager keep the real one in /run.
    const resolver = realOrSame('/etc/resolv.conf')
    if (!isInside(resolver, '/etc')) this.#addUnlessAllowed(own('system', resolver))

    this.#addUnlessAllowed({ kind: 'empty', target: home })
    // Node's REPL opens with an error when it cannot write this file.
    this.#addUnlessAllowed({
      kind: 'link',
      target: join(home, '.node_repl_history'),
      source: '/tmp/.node_repl_history',
    })
    const cargoHome = env.CARGO_HOME && existsSync(env.CARGO_HOME) ? [realOrSame(env.CARGO_HOME)] : []
    const caches = spec.bare ? [] : [...CACHES.map((name) => join(home, name)), ...cargoHome]
    for (const target of caches)
      if (!this.isAllowed(target) && !folders.some(({ path }) => isInside(path, target)))
        this.#add({
          kind: 'store',
          target,
          source: store.cacheFor(target.replace(home, '')),
          access: 'write',
        })
    if (cargoHome[0] && existsSync(join(cargoHome[0], 'bin')))
      this.#addUnlessAllowed(own('toolchain', join(cargoHome[0], 'bin')))
    for (const path of visible.toolchains) this.#addUnlessAllowed(own('toolchain', path))
    for (const path of visible.worktreeFiles) this.#addUnlessAllowed(own('folder', path))
    for (const [name, source] of [
      ...config.copies,
      ['.profile', config.profileWith(env.PATH ?? '')] as const,
    ])
      this.#addUnlessAllowed({ kind: 'chosen', target: join(home, name), source, access: 'read' })
    if (globalGitConfig)
      this.#addUnlessAllowed({ kind: 'link', target: join(home, '.gitconfig'), source: globalGitConfig })

    this.#add({ kind: 'chosen', target: CONFIG_INSIDE, source: config.folder, access: 'read' })
    this.#add({ kind: 'chosen', target: KEEPER_INSIDE, source: join(paths.native, 'keeper'), access: 'read' })
    for (const mount of mounts) this.#add({ kind: 'chosen', ...mount })

    // The way to whatever is shown of the machine's /tmp must not lead through the owner's.
    for (const entry of this.entries) {
      const entrance = entranceInTmp(entry.target)
      const isTheMachines = entry.kind !== 'chosen' || entry.source === entry.target
      if (entrance && isTheMachines && this.over(entrance)?.target === '/tmp' && !this.isAllowed('/tmp'))
        this.#add({ kind: 'empty', target: entrance })
    }

    // Only where nothing else is, so that no mount is made by way of such a link.
    for (const { typed, real } of spellings) {
      const isFree =
        (this.over(typed)?.kind ?? 'empty') === 'empty' &&
        !this.entries.some(({ target }) => isInside(target, typed))
      if (isFree && this.isAllowed(real)) this.#add({ kind: 'link', target: typed, source: real })
    }
  }

  /** Outer ones first. */
  get entries(): Entry[] {
    return [...this.#entries.values()].sort((a, b) => a.target.length - b.target.length)
  }

  /** The entry that decides what is at `path`. */
  over(path: string): Entry | undefined {
    const candidates = ['/', ...foldersBetween('/', path), path]
    return candidates.map((each) => this.#entries.get(each)).findLast(Boolean)
  }

  isAllowed(path: string): boolean {
    return this.over(path)?.kind === 'folder'
  }

  /** Mount points in an owner's store are within its reach. A link left at one must not be followed. */
  clearMountPoints(): void {
    for (const entry of this.entries) {
      const below = this.over(join(entry.target, '..'))
      if (below?.kind !== 'store') continue
      const isFile =
        'source' in entry && statSync(entry.source, { throwIfNoEntry: false })?.isDirectory() === false
      for (const step of [...foldersBetween(below.target, entry.target), entry.target]) {
        const path = below.source + step.slice(below.target.length)
        const stats = lstatOf(path)
        const isRight = step === entry.target && isFile ? stats?.isFile() : stats?.isDirectory()
        if (stats && !isRight) rmSync(path, { recursive: true })
      }
    }
  }

  #add(entry: Entry): void {
    this.#entries.set(entry.target, entry)
  }

  #addUnlessAllowed(entry: Entry): void {
    // WSL puts all of Windows' PATH on the user's.
    if (entry.kind === 'toolchain' && this.windows.includes(realOrSame(entry.source))) return
    if (!this.isAllowed(entry.target)) this.#add(entry)
  }
}
