// Main's side of native/files.
import { renameSync } from 'node:fs'
import { join } from 'node:path'
import { getSystemErrorName } from 'node:util'
import { at, statOf } from './pinned.ts'
import { systemError } from './system.ts'

interface Exports {
  copyAttributes(from: number, to: number): number
  renameExclusive(from: string, to: string): number
}

export class Addon {
  readonly #folder: string
  #loaded: Exports | undefined

  constructor(nativeFolder: string) {
    this.#folder = nativeFolder
  }

  /** Whether every extended attribute and the access control list could be carried over. */
  copyAttributes(from: number, to: number): boolean {
    return this.#exports().copyAttributes(from, to) === 0
  }

  /** Never replaces what is at `to`, even if it appears at the last moment. */
  renameExclusive(from: string, to: string): void {
    const addon = this.#exports()
    at(from, (source) =>
      at(to, (target) => {
        const errno = addon.renameExclusive(source, target)
        if (errno === 0) return
        const code = getSystemErrorName(-errno)
        // Network file systems lack the exclusive form.
        if (code !== 'EINVAL' && code !== 'ENOTSUP') throw systemError(code)
        if (statOf(to)) throw systemError('EEXIST')
        renameSync(source, target)
      }),
    )
  }

  #exports(): Exports {
    if (!this.#loaded) {
      const module = { exports: {} as Exports }
      process.dlopen(module, join(this.#folder, 'files.node'))
      this.#loaded = module.exports
    }
    return this.#loaded
  }
}
