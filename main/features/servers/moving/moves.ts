// Makes a planned move and takes it back. A server is always added in its new place before it leaves the
// old one, and the backups are written first, so that a crash in between loses nothing.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { App } from '../../../core/client-configs/apps.ts'
import {
  type ConfigFile,
  causeOf,
  readConfig,
  replaceConfig,
} from '../../../core/client-configs/config-file.ts'
import { abbreviateHome, makePrivateFolder } from '../../../core/host/paths.ts'
import type { SealedFile } from '../../../core/keychain/seals.ts'
import type { Needs } from '../../../core/needs.ts'
import { allOf, setValue } from '../../../core/settings/edits.ts'
import { IN_WINDOW } from '../../../core/window/view.ts'
import { logged } from '../../../lib/diagnostics.ts'
import { digest } from '../../../lib/digest.ts'
import { newId } from '../../../lib/ids.ts'
import { Signal } from '../../../lib/signal.ts'
import { Failure, messageOf } from '../../../model/failure.ts'
import { type Drafts, secretsNamedBy } from '../editing/draft.ts'
import { type RemovalParts, removeServer } from '../editing/remove.ts'
import type { MovePlan } from './plan.ts'
import { putBack } from './put-back.ts'

const moveSchema = z.object({
  id: z.string(),
  at: z.number(),
  servers: z.array(
    z.object({
      name: z.string(),
      /** Of its entry in settings.json. */
      digest: z.string(),
      /** The digest of each secret that the move took to the keychain, by the secret's name. */
      secrets: z.record(z.string(), z.string()).default({}),
    }),
  ),
  configs: z.array(
    z.object({
      app: z.string(),
      path: z.string(),
      places: z.array(z.array(z.string())),
      connects: z.boolean(),
    }),
  ),
})
export type Move = z.infer<typeof moveSchema>
type MovedConfig = Move['configs'][number]

export type MoveParts = RemovalParts & Needs<'paths' | 'seals' | 'keychain'> & { drafts: Drafts }

export class Moves {
  readonly changed = new Signal()
  list: readonly Move[]
  readonly #parts: MoveParts
  readonly #file: SealedFile<Move[]>

  constructor(parts: MoveParts) {
    this.#parts = parts
    const schema = z.array(moveSchema)
    this.#file = parts.seals.open({ file: 'server-moves.json', version: 1, schema, needsKey: true })
    this.list = this.#file.load().value ?? []
  }

  get(id: string): Move {
    const move = this.list.find((each) => each.id === id)
    if (!move) throw new Failure('not_found', 'That move has been undone or kept.')
    return move
  }

  async make(plan: MovePlan, apps: readonly App[]): Promise<void> {
    const { seals, keychain } = this.#parts
    if (!seals.hasKey || keychain.state.kind !== 'ready')
      throw new Failure('unavailable', 'A move needs the keychain. Unlock it, and restart Drawbridge.')
    const move = {
      id: newId('move'),
      at: Date.now(),
      servers: plan.arrivals.map(({ name, entry, secrets }) => ({
        name,
        digest: digest(entry),
        secrets: Object.fromEntries(
          Object.entries(secrets).map(([secret, value]) => [secret, digest(value)]),
        ),
      })),
      configs: plan.departures.map(({ app, places, connects }) => ({
        app: app.id,
        path: app.path,
        places,
        connects,
      })),
    }
    await this.#record(move, plan)
    try {
      await this.#carryOut(plan)
    } catch (error) {
      const isUndone = await this.undo(move.id, apps).then(() => true, logged('Undoing a move that failed'))
      const outcome = isUndone ? 'Nothing was moved.' : 'Undo, on the Servers page, takes back what was done.'
      throw new Failure('conflict', `${messageOf(error)} ${outcome}`)
    }
  }

  /** Gives what it had to leave as it is, in words. It can be repeated after a failure. */
  async undo(id: string, apps: readonly App[]): Promise<string[]> {
    const { settings, drafts, paths } = this.#parts
    const move = this.get(id)
    const notes: string[] = []
    for (const config of move.configs) {
      const app = apps.find((each) => each.id === config.app) as App
      const taken = await this.#naming(config.path, this.#restore(move, config, app))
      const backup = abbreviateHome(this.#folderOf(move), paths.home)
      notes.push(
        ...taken.map((name) => `${app.name} has another “${name}” by now. The earlier one is in ${backup}.`),
      )
    }
    const needsBackups = notes.length > 0
    settings.refresh()
    for (const server of move.servers) {
      const { name } = server
      if (await this.#isEdited(server))
        notes.push(`You have edited “${name}” or its secrets since the move, so it also stays in Drawbridge.`)
      else await removeServer(this.#parts, drafts.read(name, {}), IN_WINDOW)
    }
    if (needsBackups) this.#store(this.list.filter((other) => other !== move))
    else await this.keep(id)
    return notes
  }

  async keep(id: string): Promise<void> {
    const move = this.get(id)
    // The backups go first, so that plain-text secrets never stay behind with no row on the page.
    await rm(this.#folderOf(move), { recursive: true, force: true })
    this.#store(this.list.filter((other) => other !== move))
  }

  /** Writes the backups and lists the move, or leaves neither. */
  async #record(move: Move, { departures }: MovePlan): Promise<void> {
    const folder = this.#folderOf(move)
    makePrivateFolder(dirname(folder))
    await mkdir(folder, { mode: 0o700 })
    try {
      for (const { app, file, after } of departures)
        for (const [stage, text] of Object.entries({ before: file.text, after }))
          await writeFile(join(folder, `${app.id}.${stage}`), text, { mode: 0o600, flush: true })
      this.#store([...this.list, move])
    } catch (error) {
      await rm(folder, { recursive: true, force: true })
      throw error
    }
  }

  /** A replaced secret counts, because the client gets the earlier one back and the keychain has the only copy. */
  async #isEdited(moved: Move['servers'][number]): Promise<boolean> {
    const { settings, drafts, secrets } = this.#parts
    const entry = settings.current.mcpServers[moved.name]
    if (entry === undefined) return false
    for (const [name, movedDigest] of Object.entries(moved.secrets)) {
      const value = await secrets.read(drafts.read(moved.name, {}), name)
      if (value !== null && digest(value) !== movedDigest) return true
    }
    return digest(entry) !== moved.digest
  }

  async #carryOut({ arrivals, departures }: MovePlan): Promise<void> {
    const { drafts, secrets, settings } = this.#parts
    for (const { name, entry, secrets: values } of arrivals) {
      const declared = drafts.declare(name, entry)
      for (const [secret, use] of secretsNamedBy(declared))
        if (Object.hasOwn(values, secret))
          await secrets.set(declared, secret, values[secret], use, digest(declared.declaration))
    }
    settings.edit(allOf(arrivals.map(({ name, entry }) => setValue(['mcpServers', name], entry))), IN_WINDOW)
    for (const { app, file, after } of departures)
      await this.#naming(app.path, replaceUnchanged(app.path, file, after))
  }

  async #restore(move: Move, { path, places, connects }: MovedConfig, app: App): Promise<string[]> {
    const backup = (stage: string): Promise<string> =>
      readFile(join(this.#folderOf(move), `${app.id}.${stage}`), 'utf8')
    const [original, written, file] = await Promise.all([backup('before'), backup('after'), readConfig(path)])
    // The servers of another move reach the client through Drawbridge's entry too.
    const isShared = this.list.some(
      (other) => other !== move && other.configs.some((each) => each.path === path),
    )
    const now = file.text?.trim() ? file.text : written
    const { text, taken } = putBack(app, { original, written, now }, places, connects && !isShared)
    if (text !== file.text) await replaceUnchanged(path, file, text)
    return taken
  }

  #naming<Result>(path: string, work: Promise<Result>): Promise<Result> {
    return work.catch((error) => {
      throw new Failure(
        'conflict',
        `${abbreviateHome(path, this.#parts.paths.home)} was left alone: ${causeOf(error)}.`,
      )
    })
  }

  #folderOf({ id }: Move): string {
    return join(this.#parts.paths.data, 'config-backups', id)
  }

  #store(list: Move[]): void {
    this.#file.save(list)
    this.list = list
    this.changed.emit()
  }
}

async function replaceUnchanged(path: string, file: ConfigFile, text: string): Promise<void> {
  if (!isDeepStrictEqual(await readConfig(path), file)) throw new Failure('conflict', 'it was saved just now')
  await replaceConfig(file, text)
}
