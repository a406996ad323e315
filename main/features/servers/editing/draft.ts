// An entry that is not yet in settings.json, read as it will be once it is.
import type { SecretUse } from '../../../../preload/contract/servers.ts'
import type { Needs } from '../../../core/needs.ts'
import { readUserEntries } from '../declarations/config-files.ts'
import { broken, type Declared, type Entry } from '../declarations/declaration.ts'
import { isDrawbridge } from '../declarations/itself.ts'
import { secretsOf } from '../declarations/launch.ts'
import { type Inspection, Inspector } from '../receipts/inspection.ts'

type Parts = Needs<'paths' | 'settings' | 'places' | 'processes'>

export class Drafts {
  readonly #parts: Parts
  readonly #inspector: Inspector

  constructor(parts: Parts) {
    this.#parts = parts
    // A draft is in no file, so it cannot change there. Its programs and scripts are still checked.
    this.#inspector = new Inspector(parts, { isCurrent: () => true })
  }

  read(name: string, raw: unknown): Entry {
    const { paths } = this.#parts
    return readUserEntries({ [name]: raw }, paths.settings, paths.home)[0] as Entry
  }

  /** Throws a Failure that says why it cannot be hosted. */
  declare(name: string, raw: unknown): Declared {
    const { paths, settings } = this.#parts
    const entry = this.read(name, raw)
    if (entry.kind !== 'declared') throw broken(entry.cause)
    if (isDrawbridge(entry.declaration, paths, settings.current.http))
      throw broken('This entry is Drawbridge itself.')
    return entry
  }

  inspect(entry: Declared, signal = new AbortController().signal): Promise<Inspection> {
    return this.#inspector.inspect(entry, signal)
  }
}

/** The secrets that a draft names itself. It needs no program to exist. */
export function secretsNamedBy(entry: Entry): Map<string, SecretUse> {
  if (entry.kind !== 'declared') return new Map()
  const { declaration } = entry
  return secretsOf(declaration.transport === 'http' ? declaration : { ...declaration, cwd: '' })
}
