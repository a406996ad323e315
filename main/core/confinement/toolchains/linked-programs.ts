// Where the links on the user's PATH lead, as after `ln -s ~/apps/tool/bin/tool ~/.local/bin`.
import { readdirSync, readlinkSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { isInside } from '../../host/paths.ts'
import { SYSTEM } from '../known-paths.ts'
import { followLinks } from '../links.ts'
import { realOrSame } from '../places.ts'

/**
 * Each program by its real path, and by each name on the way to it.
 * @param isAllowed Whether an agent may have made what is at that path. Its links could lead anywhere.
 */
export function linkedPrograms(
  searchPath: string,
  home: string,
  isAllowed: (path: string) => boolean,
): string[] {
  // A distribution's links do not lead into home, and listing Windows' folders under WSL is slow.
  const isWorthListing = (folder: string): boolean =>
    isInside(folder, home) ||
    folder === '/usr/local/bin' ||
    ![...SYSTEM, '/mnt'].some((each) => isInside(folder, each))
  return searchPath
    .split(':')
    .filter(isWorthListing)
    .flatMap(linksIn)
    .flatMap((link) => {
      const { target, links } = followLinks(link)
      if (!isProgram(target) || [link, ...links].some(isAllowed)) return []
      return [target, ...links.flatMap(namedBy).filter((path) => realOrSame(path) === target)]
    })
}

function linksIn(folder: string): string[] {
  try {
    const links = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink())
    return links.map(({ name }) => join(folder, name))
  } catch {
    return []
  }
}

function namedBy(link: string): string[] {
  try {
    return [resolve(dirname(link), readlinkSync(link))]
  } catch {
    return []
  }
}

function isProgram(path: string): boolean {
  try {
    const stats = statSync(path)
    return stats.isFile() && (stats.mode & 0o111) !== 0
  } catch {
    return false
  }
}
