// What stands in for an agent's own folders in the runs of one project. It outlasts them, so that the agent keeps
// its answers and caches. Only this class moves anything between it and the user's folders.
import { mkdirSync, realpathSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import pLimit from 'p-limit'
import { lstatOf } from '../../../core/confinement/guards.ts'
import { removeStore } from '../../../core/confinement/stores.ts'
import { lendSignIn } from '../../../core/files/sign-in-copy.ts'
import { abbreviateHome, isInside } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import { logged } from '../../../lib/diagnostics.ts'
import { Signal } from '../../../lib/signal.ts'
import type { WorkerLink } from '../../../lib/worker-link.ts'
import type { SettingsFile } from '../../../model/agent-profile.ts'
import type { Mount } from '../../../model/confinement.ts'
import { Failure, messageOf } from '../../../model/failure.ts'
import {
  type Document,
  isDocument,
  mapTexts,
  parseDocument,
  printDocument,
  withChanges,
  withValue,
} from '../documents.ts'
import type { SignIn } from '../sign-in/sign-in.ts'
import { readDocument, type UserFiles } from '../user-files.ts'
import type { Conversations } from './conversations.ts'
import { clearWay, fileAt, put, remove } from './disk.ts'
import { giveInstructions, type HeldBy, holdInstructions, isAnyHeld } from './instructions.ts'
import { LEDGER_FILE, readLedger, saveLedger } from './ledger.ts'
import type * as database from './opencode-database.ts'
import type { Sides } from './sides.ts'

const MOST_WARNINGS = 5

export type HomeCore = Needs<
  'paths' | 'heldChanges' | 'gate' | 'watches' | 'notices' | 'audit' | 'places' | 'settings'
>

export interface HomeParts {
  core: HomeCore
  conversations: Conversations
  databases: WorkerLink<typeof database>
}

export class PrivateHome {
  /** The real folder that stands for `~`. */
  readonly path: string
  /** A run has come or gone, or the home was deleted. */
  readonly changed = new Signal()
  readonly #parts: HomeParts
  readonly #heldBy: HeldBy
  readonly #queue = pLimit(1)
  #runs = 0
  #takeBackSignIns: (() => void)[] = []

  constructor(parts: HomeParts, id: string, folder: string) {
    const path = join(folder, 'home')
    mkdirSync(path, { recursive: true, mode: 0o700 })
    this.path = realpathSync(path)
    this.#parts = parts
    this.#heldBy = { held: parts.core.heldChanges, owner: `agent ${id}` }
  }

  /** Brings it up to date for one more run, and gives that run's mounts. */
  enter(files: UserFiles, signIn: SignIn, relay: string): Promise<Mount[]> {
    return this.#withSides(files, async (sides) => {
      const { core, conversations } = this.#parts
      const { profile } = files
      const mounts = this.#prepareMounts(sides)
      // A crash may have kept the last run's work from going back.
      const isAlone = this.#runs === 0
      const isTakenBack = await this.#takeBack(sides, isAlone)
      const databases = isAlone && isTakenBack && this.#databasesOf(sides)
      if (databases)
        await this.#parts.databases
          .call('give', databases)
          .catch((error) => sides.warn(`It was not given your conversations: ${messageOf(error)}.`))
      if (profile.conversations) await conversations.give(sides, profile.conversations)
      const isPlain = (path: string): boolean =>
        core.places.natureToReader(path, core.settings.guardedFolders) === 'plain'
      await giveInstructions(sides, this.#heldBy, isPlain)
      for (const [name, text] of Object.entries(profile.files)) sides.give(name, text)
      for (const entry of profile.settings)
        if (!entry.isSignIn) giveSettings(sides, entry, signIn.shown(entry), relay)
      // Last, so that no failure leaves a sign-in here. A later run may follow a new sign-in, so each lends anew.
      this.#endSignIns()
      for (const entry of profile.settings)
        if (entry.isSignIn) this.#lendSignIn(sides, entry, signIn.shown(entry))
      this.#runs++
      return mounts
    })
  }

  /** For when a run's processes have gone. Gives whether changes wait for the user's review. */
  leave(files: UserFiles): Promise<boolean> {
    return this.#withSides(files, async (sides) => {
      if (--this.#runs === 0) this.#endSignIns()
      await this.#takeBack(sides, this.#runs === 0)
      return isAnyHeld(files, this.#heldBy)
    })
  }

  get isInUse(): boolean {
    return this.#runs > 0
  }

  /** The next run starts with an empty home. */
  delete(): Promise<void> {
    return this.#queue(async () => {
      if (this.isInUse) throw new Failure('conflict', 'A run is using that private home. End the run first.')
      const folder = dirname(this.path)
      await removeStore(folder)
      this.changed.emit()
      if (lstatOf(folder)) throw new Failure('unavailable', `Some of ${folder} could not be deleted.`)
    })
  }

  copyOf(name: string): string {
    return join(this.path, name.slice(1))
  }

  #withSides<T>(files: UserFiles, work: (sides: Sides) => Promise<T>): Promise<T> {
    return this.#queue(async () => {
      // The user may have deleted it since the last run.
      mkdirSync(this.path, { recursive: true, mode: 0o700 })
      const ledgerFile = join(this.path, '..', LEDGER_FILE)
      const warnings: string[] = []
      const sides: Sides = {
        files,
        ledger: readLedger(ledgerFile),
        copyOf: (name) => this.copyOf(name),
        give: (name, content, mode) => {
          try {
            clearWay(this.path, dirname(this.copyOf(name)))
            put(this.copyOf(name), content, mode)
          } catch (error) {
            warnings.push(`It was not given ${name}: ${messageOf(error)}`)
          }
        },
        warn: (line) => void warnings.push(line),
      }
      try {
        return await work(sides)
      } finally {
        saveLedger(ledgerFile, {
          ...sides.ledger,
          madeFor: { agent: files.profile.title, folder: files.folder },
        })
        this.changed.emit()
        const title = `Some files of ${files.profile.title} differ inside and outside ${abbreviateHome(files.folder, files.home)}`
        const lines = [...warnings.slice(0, MOST_WARNINGS), `The run's own are in ${this.path}.`]
        if (warnings.length > 0)
          this.#parts.core.notices.show({ id: this.path, tone: 'warning', title, lines })
      }
    })
  }

  #prepareMounts({ files }: Sides): Mount[] {
    const { folders, fixedFolders, readOnly } = files.profile
    const { paths, places, settings } = this.#parts.core
    const hasMounts = paths.platform === 'linux'
    const targetOf = (name: string): string => join(files.home, name.slice(1))
    const own = [...new Set([...folders, ...fixedFolders])].map((name): Mount => {
      const source = this.copyOf(name)
      clearWay(this.path, source)
      return {
        source,
        target: hasMounts ? targetOf(name) : source,
        access: folders.includes(name) ? 'write' : 'read',
      }
    })
    const shown = readOnly.flatMap((name): Mount[] => {
      const source = files.pathOf(name)
      if (
        !source ||
        !lstatOf(source)?.isDirectory() ||
        places.natureToReader(source, settings.guardedFolders) !== 'plain'
      )
        return []
      // A mount shows all that is below it, and no pattern hides anything there.
      if (isInside(files.home, source) || isInside(source, files.folder)) return []
      const point = this.copyOf(name)
      clearWay(this.path, hasMounts ? point : dirname(point))
      if (!hasMounts && !lstatOf(point)) symlinkSync(source, point)
      return [{ source, target: hasMounts ? targetOf(name) : source, access: 'read' }]
    })
    return [...own, ...shown]
  }

  /** False if the copy of a database still holds work that the user's lacks. */
  async #takeBack(sides: Sides, isAlone: boolean): Promise<boolean> {
    const { core, conversations } = this.#parts
    const { profile, folder, home } = sides.files
    await holdInstructions(sides, this.#heldBy).catch(logged("Holding an agent's changes"))
    let count = profile.conversations ? await conversations.takeBack(sides, profile.conversations) : 0
    let isWhole = true
    const databases = isAlone && this.#databasesOf(sides)
    try {
      if (databases && lstatOf(databases.copy))
        count += await this.#parts.databases.call('takeBack', databases)
    } catch (error) {
      isWhole = false
      sides.warn(`${profile.database} was not written back: ${messageOf(error)}.`)
    }
    const summary = `Copied from the sandbox: ${profile.title}'s conversations in ${abbreviateHome(folder, home)}`
    if (count > 0) core.audit.note({ kind: 'system', summary, detail: { count } })
    return isWhole
  }

  /** Null until the user has a database of their own. One that a run had made could hold any table. */
  #databasesOf({ files }: Sides): database.Databases | null {
    const name = files.profile.database
    const original = name && files.pathOf(name)
    if (!name || !original || !fileAt(original)) return null
    clearWay(this.path, dirname(this.copyOf(name)))
    return { original, copy: this.copyOf(name), folder: files.folder }
  }

  #lendSignIn({ files }: Sides, { file, as = file }: SettingsFile, shown: Document | null): void {
    const original = files.pathOf(file)
    if (original && shown)
      this.#takeBackSignIns.push(
        lendSignIn(original, this.copyOf(as), this.#parts.core, printDocument(as, shown)),
      )
  }

  #endSignIns(): void {
    for (const takeBack of this.#takeBackSignIns.splice(0)) takeBack()
  }
}

/** What the agent has set in its copy stays, until the user changes that same setting. */
function giveSettings(sides: Sides, entry: SettingsFile, shown: Document | null, relay: string): void {
  const { files, ledger } = sides
  const { file, as: name = file, set } = entry
  const copy = sides.copyOf(name)
  const before = ledger.settings[name]
  if (!shown && Object.keys(set).length === 0) {
    if (before !== undefined && fileAt(copy)) remove(copy)
    delete ledger.settings[name]
    return
  }
  const given = printDocument(name, shown ?? {})
  let document = shown ?? {}
  try {
    const own = before !== undefined && fileAt(copy) && readDocument(copy, files.home)
    const merged = own && withChanges(own, parseDocument(name, before), parseDocument(name, given))
    if (isDocument(merged)) document = merged
  } catch {
    // A run has spoilt its copy, which then starts afresh.
  }
  for (const [pointer, value] of Object.entries(set))
    document = withValue(
      document,
      files.keysOf(pointer),
      mapTexts(value, (text) => text.replace('{relay}', () => relay)),
    )
  sides.give(name, printDocument(name, document))
  ledger.settings[name] = given
}
