// Servers' secrets: kept in the keychain, each for one server, and handed over only as it starts.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isExposed, type SecretUse, type SecretView } from '../../../../preload/contract/servers.ts'
import { makePrivateFolder } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import type { Variables } from '../../../core/programs/files.ts'
import type { Mount } from '../../../model/confinement.ts'
import { Failure } from '../../../model/failure.ts'
import { mapOAuthTexts, type Origin } from '../declarations/declaration.ts'
import { type ServerLaunch, secretsOf, withOptional } from '../declarations/launch.ts'
import { fillSecrets } from '../declarations/variables.ts'
import type { Records, ServerRecord, Subject } from '../receipts/records.ts'

const FOLDER_INSIDE = '/run/secrets'

export interface Delivery {
  /** With every placeholder filled. */
  launch: ServerLaunch
  mounts: Mount[]
  /** Call once the process runs: a mounted file no longer needs a name on disk. */
  started(): void
  discard(): void
}

export class Secrets {
  readonly #core: Needs<'paths' | 'keychain'>
  readonly #records: Records
  readonly #folder: string

  constructor(core: Needs<'paths' | 'keychain'>, records: Records) {
    this.#core = core
    this.#records = records
    this.#folder = join(core.paths.cache, 'secrets')
    rmSync(this.#folder, { recursive: true, force: true })
  }

  /** One that was entered for a file does not count as set once the declaration wants it in the environment. */
  list(origin: Origin, launch: ServerLaunch): SecretView[] {
    const { secrets } = this.#records.of(origin)
    const needed = secretsOf(launch)
    const optional = new Set(launch.optional?.names.filter((name) => !needed.has(name)))
    const optionalUse = launch.transport === 'http' ? 'request' : 'environment'
    // A secret does not become a plain argument, which needs no consent, by a change of its placeholder.
    const fits = (
      { value, mayEnterEnvironment }: ServerRecord['secrets'][number],
      use: SecretUse,
    ): boolean => (use === 'value' ? value !== undefined : !isExposed(use) || mayEnterEnvironment)
    return [...needed, ...[...optional].map((name) => [name, optionalUse] as const)].map(([name, use]) => ({
      name,
      use,
      isOptional: optional.has(name),
      isSet: secrets.some((each) => each.name === name && !each.isWithheld && fits(each, use)),
      isStored: secrets.some((each) => each.name === name && (use !== 'value' || fits(each, use))),
    }))
  }

  /**
   * Without a value, the one that is stored is used. The caller has the user's consent to this use.
   * @param enteredFor The digest of the declaration that is about to be saved with it.
   */
  async set(
    origin: Origin,
    name: string,
    value: string | undefined,
    use: SecretUse,
    enteredFor?: string,
  ): Promise<void> {
    const { keychain } = this.#core
    const mayEnterEnvironment = isExposed(use)
    const plain = value === undefined ? this.#plainValue(origin, name) : use === 'value' ? value : undefined
    if (value === undefined && (await this.read(origin, name)) === null)
      throw new Failure('not_found', `The keychain does not hold ${name}. Enter it again.`)
    if (value !== undefined && plain === undefined) await keychain.set(`${origin.id}/${name}`, value)
    this.#records.loosen(origin, {
      secrets: [...this.#others(origin, name), { name, mayEnterEnvironment, enteredFor, value: plain }],
    })
  }

  async forget(origin: Subject, name: string): Promise<void> {
    this.#records.tighten(origin, { secrets: this.#others(origin, name) })
    await this.#core.keychain.delete(`${origin.id}/${name}`)
  }

  /** Null if the user has yet to enter one of them. */
  async deliver(origin: Origin, launch: ServerLaunch): Promise<Delivery | null> {
    const values = new Map<string, string>()
    for (const { name, isSet, isOptional } of this.list(origin, launch)) {
      const value = isSet ? await this.read(origin, name) : null
      if (value !== null) values.set(name, value)
      else if (!isOptional) return null
    }
    return this.deliverValues(withOptional(launch, values), values)
  }

  async read(origin: Subject, name: string): Promise<string | null> {
    return this.#plainValue(origin, name) ?? this.#core.keychain.get(`${origin.id}/${name}`)
  }

  deliverValues(launch: ServerLaunch, values: ReadonlyMap<string, string>): Delivery {
    const isMounted = launch.transport === 'stdio' && launch.confined && this.#core.paths.platform === 'linux'
    const mounts = new Map<string, Mount>()
    let folder: string | undefined
    const fill = (text: string): string =>
      fillSecrets(text, (name, isFile) => {
        const value = values.get(name) ?? ''
        if (!isFile) return value
        makePrivateFolder(this.#folder)
        folder ??= mkdtempSync(`${this.#folder}/`)
        const source = join(folder, name)
        const target = isMounted ? join(FOLDER_INSIDE, name) : source
        writeFileSync(source, value, { mode: 0o600 })
        mounts.set(name, { source, target, access: 'read' })
        return target
      })
    const fillAll = (variables: Variables): Variables =>
      Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, fill(value)]))
    const discard = (): void => void (folder && rmSync(folder, { recursive: true, force: true }))
    return {
      launch:
        launch.transport === 'http'
          ? {
              ...launch,
              url: fill(launch.url),
              headers: fillAll(launch.headers),
              oauth: launch.oauth && mapOAuthTexts(launch.oauth, fill),
            }
          : { ...launch, args: launch.args.map(fill), env: fillAll(launch.env) },
      mounts: [...mounts.values()],
      started: () => void (isMounted && discard()),
      discard,
    }
  }

  #plainValue(origin: Subject, name: string): string | undefined {
    return this.#records.of(origin).secrets.find((secret) => secret.name === name)?.value
  }

  #others(origin: Subject, name: string): ServerRecord['secrets'] {
    return this.#records.of(origin).secrets.filter((secret) => secret.name !== name)
  }
}
