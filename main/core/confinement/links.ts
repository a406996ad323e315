// Finds what links make run in place of a file that executes later.
import { type Dirent, lstatSync, readdirSync, readlinkSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { isInside } from '../host/paths.ts'

/** Linux gives up on a path after this many links. */
const MOST_LINKS = 40
/** How many entries are looked at below each folder that executes later. */
const MOST_ENTRIES = 2000

export interface Linked {
  /** Every link on the way. Replacing one would change what runs. */
  links: string[]
  /** Real paths, which need not exist yet. */
  targets: string[]
}

/** Resolves a path name by name as the kernel does, and goes on where nothing exists yet. */
export function followLinks(path: string): { links: string[]; target: string } {
  const links: string[] = []
  const ahead = path.split('/')
  let target = '/'
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = join(target, name)
    const text = links.length < MOST_LINKS ? linkTextOf(next) : null
    if (text === null) target = next
    else {
      links.push(next)
      ahead.unshift(...text.split('/'))
      if (isAbsolute(text)) target = '/'
    }
  }
  return { links, target }
}

/**
 * Follows the links at, on the way to, and below each path.
 * @param project A target that holds this folder is left out, since all of it would become read-only.
 */
export function linkedFrom(paths: readonly string[], project: string): Linked {
  const links = new Set<string>()
  const targets = new Set<string>()
  const entered = new Set<string>()
  for (const start of paths) {
    const queue = [start]
    let seen = 0
    for (const path of queue) {
      const { links: way, target } = followLinks(path)
      for (const link of way) links.add(link)
      if (isInside(project, target)) continue
      if (way.length > 0) targets.add(target)
      if (entered.has(target) || seen >= MOST_ENTRIES) continue
      entered.add(target)
      const entries = entriesOf(target).slice(0, MOST_ENTRIES - seen)
      seen += entries.length
      for (const entry of entries)
        if (entry.isSymbolicLink() || (entry.isDirectory() && entry.name !== 'node_modules'))
          queue.push(join(target, entry.name))
    }
  }
  return { links: [...links], targets: [...targets] }
}

function linkTextOf(path: string): string | null {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : null
  } catch {
    return null
  }
}

function entriesOf(path: string): Dirent[] {
  try {
    const isFolder = lstatSync(path, { throwIfNoEntry: false })?.isDirectory()
    return isFolder ? readdirSync(path, { withFileTypes: true }) : []
  } catch {
    return []
  }
}
