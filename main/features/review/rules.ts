// What a pass over a folder ignores. A checkpoint keeps the rules that it was taken under, and every
// comparison with it uses those, so that editing a .gitignore hides nothing.
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { decode } from '../../core/files/encoding.ts'
import { IgnoreRules } from '../../core/files/ignore-rules.ts'
import { openFile } from '../../lib/disk/pinned.ts'
import { hashOf } from './store.ts'

const MAX_RULES_BYTES = 256 * 1024
const RULE_FILES = [
  { marker: Buffer.from('.git\0'), name: '.git/info/exclude' },
  { marker: Buffer.from('.gitignore\0'), name: '.gitignore' },
]

/** The rules in force in one folder, the innermost first. */
export interface Rules {
  digest: string
  levels: { prefix: string; matcher: IgnoreRules }[]
}

const NO_RULES: Rules = { digest: '', levels: [] }

export function isIgnored({ levels }: Rules, path: string, isFolder: boolean): boolean {
  for (const { prefix, matcher } of levels) {
    const verdict = matcher.judge(path.slice(prefix.length) + (isFolder ? '/' : ''))
    if (verdict !== undefined) return verdict
  }
  return false
}

function readRules(path: string): string {
  try {
    using file = openFile(path)
    return file.size > MAX_RULES_BYTES ? '' : (decode(readFileSync(file.descriptor))?.text ?? '')
  } catch {
    // Without the rules, more is kept.
    return ''
  }
}

export class RuleBook {
  readonly texts: Record<string, string>
  readonly isFrozen: boolean

  /** Without `texts`, the rules are read from the disk. */
  constructor(texts?: Record<string, string>) {
    this.texts = texts ?? {}
    this.isFrozen = texts !== undefined
  }

  /** Those of the repository that holds `root`, unless they ignore `root` itself. */
  above(root: string): Rules {
    const folders: string[] = []
    const isTop = (folder: string): boolean => !this.isFrozen && existsSync(join(folder, '.git'))
    for (let folder = root; !isTop(folder); folder = dirname(folder)) {
      if (folder !== '/') folders.unshift(dirname(folder))
      else if (this.isFrozen) break
      else return NO_RULES
    }
    const rules = folders.reduce((outer, folder) => this.within(folder, outer), NO_RULES)
    return isIgnored(rules, root, true) ? NO_RULES : rules
  }

  /** @param listing The folder's, which spares looking for files that it does not name. */
  within(folder: string, outer: Rules, listing?: Buffer): Rules {
    const files = this.isFrozen ? [] : RULE_FILES.filter(({ marker }) => listing?.includes(marker) ?? true)
    if (files.length > 0)
      this.texts[folder] = files.map(({ name }) => readRules(join(folder, name))).join('\n')
    const text = this.texts[folder]
    if (!text) return outer
    const matcher = new IgnoreRules(text)
    return {
      digest: hashOf(`${outer.digest}\0${folder}\0${text}`),
      levels: [{ prefix: join(folder, '/'), matcher }, ...outer.levels],
    }
  }
}
