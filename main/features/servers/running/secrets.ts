// Servers' secrets: kept in the keychain, each for one server, and handed over only as it starts.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { SecretView } from '../../../../preload/contract/servers.ts'
import { makePrivateFolder } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import type { Variables } from '../../../core/programs/files.ts'
import type { Mount } from '../../../model/confinement.ts'
import { Failure } from '../../../model/failure.ts'
import { mapOAuthTexts, type Origin } from '../declarations/declaration.ts'
import { type ServerLaunch, secretsOf } from '../declarations/launch.ts'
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
    return [...secretsOf(launch)].map(([name, use]) => ({
      name,
      use,
      isSet: secrets.some(
        (each) =>
          each.name === name && !each.isWithheld && (use !== 'environment' || each.mayEnterEnvironment),
      ),
      isStored: secrets.some((each) => each.name === name),
    }))
  }

  /** Without a value, the one that is stored is used. */
  async set(
    origin: Origin,
    name: string,
    value: string | undefined,
    mayEnterEnvironment: boolean,
  ): Promise<void> {
    const { keychain } = this.#core
    if (value !== undefined) await keychain.set(`${origin.id}/${name}`, value)
    else if ((await keychain.get(`${origin.id}/${name}`)) === null)
      throw new Failure('not_found', `The keychain does not hold ${name}. Enter it again.`)
    this.#records.loosen(origin, { secrets: [...this.#others(origin, name), { name, mayEnterEnvironment }] })
  }

  async forget(origin: Subject, name: string): Promise<void> {
    this.#records.tighten(origin, { secrets: this.#others(origin, name) })
    await this.#core.keychain.delete(`${origin.id}/${name}`)
  }

  /** Null if the user has yet to enter one of them. */
  async deliver(origin: Origin, launch: ServerLaunch): Promise<Delivery | null> {
    const values = new Map<string, string>()
    for (const { name, isSet } of this.list(origin, launch)) {
      const value = isSet ? await this.#core.keychain.get(`${origin.id}/${name}`) : null
      if (value === null) return null
      values.set(name, value)
    }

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

  #others(origin: Subject, name: string): ServerRecord['secrets'] {
    return this.#records.of(origin).secrets.filter((secret) => secret.name !== name)
  }
}
