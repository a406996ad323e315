// Tells whether one of many missing paths has been made, by looking only at the few folders that would gain it.
import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { stampOf } from '../git-layout.ts'

export class AbsentPaths {
  readonly #paths: readonly string[]
  /** The nearest existing folder above each path, with its stamp from before the path was found missing. */
  #stamps: Map<string, string> | null = null

  constructor(paths: readonly string[]) {
    this.#paths = paths
  }

  hasOneAppeared(): boolean {
    if (this.#stamps?.entries().every(([folder, stamp]) => stampOf(folder) === stamp)) return false
    const stamps = new Map(this.#paths.map(nearestFolderAbove).map((folder) => [folder, stampOf(folder)]))
    if (this.#paths.some((path) => existsSync(path))) return true
    this.#stamps = stamps
    return false
  }
}

function nearestFolderAbove(path: string): string {
  const parent = dirname(path)
  return existsSync(parent) ? parent : nearestFolderAbove(parent)
}
