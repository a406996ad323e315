// Where a repository keeps its parts, read from its files without running git. An agent may have
// written these files, so a pointer out of the project counts only if the far end points back.

import { closeSync, constants, fstatSync, openSync, readdirSync, readSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { LRUCache } from 'lru-cache'
import { Failure } from '../../model/failure.ts'
import { expandHome } from '../host/paths.ts'

const LARGEST_FILE = 1 << 20
const LARGEST_CONFIG_MB = 16
const MOST_REMEMBERED = 5000
const MOST_INCLUDES = 200

/** Empty for anything but a small regular file: a pipe in its place must not hang main. */
export function readSmallFile(path: string, mostBytes = LARGEST_FILE): string {
  try {
    const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
    try {
      const stats = fstatSync(file)
      if (!stats.isFile()) return ''
      const bytes = Buffer.alloc(Math.min(stats.size, mostBytes))
      return bytes.toString('utf8', 0, readSync(file, bytes))
    } finally {
      closeSync(file)
    }
  } catch {
    return ''
  }
}

/** All of a git config, since its last line can name the hooks. */
function readConfig(path: string): string {
  const start = readSmallFile(path)
  // A key named `path` can also name a program, such as a diff tool.
  if (!start || start.includes('\0')) return start
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0
  if (size > LARGEST_CONFIG_MB * 1e6)
    throw new Failure(
      'too_large',
      `The git config ${path} is over ${LARGEST_CONFIG_MB} MB, which is too large to search for hooks. The user must shorten it.`,
    )
  return size > LARGEST_FILE ? readSmallFile(path, size) : start
}

/** Changes whenever the file is changed or replaced. Empty if it is not there. */
export function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    return stats ? `${stats.ino} ${stats.ctimeMs} ${stats.size}` : ''
  } catch {
    return ''
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}

/** Where the `.git` file of a linked worktree or a submodule points. */
export function gitFolderNamedIn(project: string): string | null {
  const target = /^gitdir: (.+)/.exec(readSmallFile(join(project, '.git')))?.[1]
  return target ? resolve(project, target.trim()) : null
}

function worktreeNamedIn(gitFolder: string): string {
  return resolve(gitFolder, readSmallFile(join(gitFolder, 'gitdir')).trim())
}

/** The git folder that a linked worktree or a submodule needs, and the part that vouches for it. */
export function sharedGitFolderOf(project: string): { shared: string; voucher: string } | null {
  const voucher = gitFolderNamedIn(project)
  if (!voucher) return null
  if (basename(dirname(voucher)) === 'worktrees' && worktreeNamedIn(voucher) === join(project, '.git'))
    return { shared: dirname(dirname(voucher)), voucher }
  const named = valuesOf('worktree', readSmallFile(join(voucher, 'config')))
  return named.some((path) => resolve(voucher, path) === project) ? { shared: voucher, voucher } : null
}

/** The `.git` files of a repository's linked worktrees. Git prunes a worktree whose file it cannot see. */
export function worktreeFilesOf(gitFolder: string): string[] {
  const entries = namesIn(join(gitFolder, 'worktrees')).map((name) => join(gitFolder, 'worktrees', name))
  return entries.flatMap((entry) => {
    const file = worktreeNamedIn(entry)
    return basename(file) === '.git' && gitFolderNamedIn(dirname(file)) === entry ? [file] : []
  })
}

/** Every value that the key has in any section. Too many is safe here, so conditions are not weighed. */
function valuesOf(key: string, config: string): string[] {
  const setting = new RegExp(
    `^[ \\t]*(?:\\[[^\\]\\n]*\\][ \\t]*)?${key}[ \\t]*=((?:"[^"\\n]*"|[^"#;\\n])*)`,
    'gim',
  )
  return [...config.matchAll(setting)]
    .map(([, value = '']) => value.trim().replaceAll('"', ''))
    .filter(Boolean)
}

/** What a project's git config makes git run or obey: `core.hooksPath`, and the files that it includes. */
export class HooksPaths {
  readonly #home: string
  readonly #known = new LRUCache<string, { stamp: string; paths: string[] }>({
    maxSize: MOST_REMEMBERED,
    sizeCalculation: () => 1,
  })

  constructor(home: string) {
    this.#home = home
  }

  of(project: string): string[] {
    const dotGit = stampOf(`${project}/.git`)
    if (!dotGit) return []
    const globals = [`${this.#home}/.gitconfig`, `${this.#home}/.config/git/config`]
    const stamp = [dotGit, ...[`${project}/.git/config`, ...globals].map(stampOf)].join()
    const known = this.#known.get(project)
    if (known?.stamp === stamp) return known.paths

    const files = [join(sharedGitFolderOf(project)?.shared ?? join(project, '.git'), 'config'), ...globals]
    const hooks: string[] = []
    for (const file of files) {
      const config = readConfig(file)
      const resolved = (key: string, from: string): string[] =>
        valuesOf(key, config).map((path) => resolve(from, expandHome(path, this.#home)))
      hooks.push(...resolved('hookspath', project))
      for (const path of resolved('path', dirname(file))) {
        if (!files.includes(path)) files.push(path)
        if (files.length > 1 + globals.length + MOST_INCLUDES)
          throw new Failure(
            'too_large',
            `The git config of ${project} includes over ${MOST_INCLUDES} files, which is too many to protect. The user must remove some includes.`,
          )
      }
    }
    // Hooks in the project's root would make all of it read-only.
    const paths = [...hooks, ...files.slice(1 + globals.length)].filter(
      (path) => !`${project}/`.startsWith(join(path, '/')),
    )
    this.#known.set(project, { stamp, paths })
    return paths
  }
}
