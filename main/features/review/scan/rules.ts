// Git's ignore rules. They only decide how much of a path is kept, so editing them hides no small file.
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { decode } from '../../../core/files/encoding.ts'
import { IgnoreRules } from '../../../core/files/ignore-rules.ts'
import { openFile } from '../../../lib/disk/pinned.ts'
import { indexEntriesIn } from '../git/index-file.ts'

const MAX_RULES_BYTES = 256 * 1024
const MAX_INDEX_BYTES = 64 * 1024 * 1024

/** Empty if the file is missing or too large. Without rules, more is kept. */
function readUpTo(path: string, mostBytes: number): Buffer {
  try {
    if (!existsSync(path)) return Buffer.alloc(0)
    using file = openFile(path)
    return file.size > mostBytes ? Buffer.alloc(0) : readFileSync(file.descriptor)
  } catch {
    return Buffer.alloc(0)
  }
}

/** The rules in force in one folder. Nothing is read before it is needed. */
export class Rules {
  readonly #folder: string
  readonly #outer: Rules | null
  #own: { matcher: IgnoreRules | null; isRepository: boolean } | undefined
  #tracked: Set<string> | undefined

  private constructor(folder: string, outer: Rules | null) {
    this.#folder = folder
    this.#outer = outer
  }

  /** It includes the rules of the repository that holds `root`, unless they ignore `root` itself. */
  static of(root: string): Rules {
    const folders: string[] = []
    for (let folder = root; !existsSync(join(folder, '.git')); folder = dirname(folder)) {
      if (folder === '/') return new Rules(root, null)
      folders.unshift(dirname(folder))
    }
    const above = folders.reduce<Rules | null>((outer, folder) => new Rules(folder, outer), null)
    return new Rules(root, above?.ignores(root, true) ? null : above)
  }

  get isOfRepository(): boolean {
    return this.#read().isRepository
  }

  within(folder: string): Rules {
    return new Rules(folder, this)
  }

  ignores(path: string, isFolder: boolean): boolean {
    const { matcher, isRepository } = this.#read()
    const verdict = matcher?.judge(this.#relative(path) + (isFolder ? '/' : ''))
    return verdict ?? (!isRepository && this.#outer?.ignores(path, isFolder) === true)
  }

  /** Whether git tracks this path or anything below it. Running git could run whatever the folder configures. */
  tracks(path: string): boolean {
    if (!this.#read().isRepository) return this.#outer?.tracks(path) ?? false
    if (!this.#tracked) {
      this.#tracked = new Set(['.', '/'])
      const index = readUpTo(join(this.#folder, '.git/index'), MAX_INDEX_BYTES)
      for (const { name } of indexEntriesIn(index) ?? [])
        for (let each = name.toString(); !this.#tracked.has(each); each = dirname(each))
          this.#tracked.add(each)
    }
    return this.#tracked.has(this.#relative(path))
  }

  #relative(path: string): string {
    return path.slice(join(this.#folder, '/').length)
  }

  #read(): { matcher: IgnoreRules | null; isRepository: boolean } {
    if (!this.#own) {
      const isRepository = existsSync(join(this.#folder, '.git'))
      const text = [...(isRepository ? ['.git/info/exclude'] : []), '.gitignore']
        .map((name) => decode(readUpTo(join(this.#folder, name), MAX_RULES_BYTES))?.text ?? '')
        .join('\n')
      this.#own = { matcher: text.trim() ? new IgnoreRules(text) : null, isRepository }
    }
    return this.#own
  }
}
