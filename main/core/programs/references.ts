// What has been found so far of the files that a command would run.
import { realpathSync } from 'node:fs'
import { Failure } from '../../model/failure.ts'
import { stampOf } from '../confinement/git-layout.ts'
import type { Variables } from './files.ts'

const MOST_FILES = 200
const MOST_STEPS = 5000

export interface Reference {
  /** As it is named. */
  path: string
  real: string
  /** Whether it is run or loaded, and not only handed to the program. */
  isCode: boolean
  /** Changes when the file does. */
  stamp: string
  /** For one script of a package.json, its name and text, which are pinned in place of the file. */
  script?: { name: string; text: string }
}

/** Where and with what a command runs. */
export interface CommandContext {
  cwd: string
  env: Readonly<Variables>
}

export class References {
  readonly unpinned = new Set<string>()
  /** Whether a shell script's own commands are followed. */
  readonly isFollowed: (real: string) => boolean
  readonly #found = new Map<string, Reference>()
  readonly #visited = new Set<string>()
  #steps = 0

  constructor(isFollowed: (real: string) => boolean) {
    this.isFollowed = isFollowed
  }

  list(): Reference[] {
    return [...this.#found.values()]
  }

  add(path: string, isCode: boolean, script?: Reference['script']): Reference {
    const key = JSON.stringify([path, script?.name])
    const real = realpathSync.native(path)
    const reference = this.#found.get(key) ?? { path, real, isCode, stamp: stampOf(real), script }
    reference.isCode ||= isCode
    this.#found.set(key, reference)
    if (this.#found.size > MOST_FILES) throw tooInvolved(`over ${MOST_FILES} files`)
    return reference
  }

  /** True the first time, so that scripts that call each other are followed once. */
  visit(...key: unknown[]): boolean {
    const { size } = this.#visited
    return this.#visited.add(JSON.stringify(key)).size > size
  }

  step(): void {
    if (++this.#steps > MOST_STEPS) throw tooInvolved('over 5,000 words')
  }
}

/** Refusing is safe. Stopping short would let padding hide a script. */
export function tooInvolved(what: string): Failure {
  return new Failure(
    'too_large',
    `Its command refers to ${what}, too much to pin. Start the server directly.`,
  )
}
