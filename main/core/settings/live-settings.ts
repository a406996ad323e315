// Keeps the settings in force in step with settings.json, whether the user edits the file or the window.
//
// It guarantees that an agent cannot widen its own access by editing that file. The settings that the user
// last accepted are stored separately, under a seal, and every new text of the file is compared with them.
// A change that only tightens applies at once, even if it cannot be saved. A change that loosens is recorded
// before it applies. If an agent could have written it, because an unconfined process has run or the file is
// linked into a writable folder, it waits for the user's confirmation. A file that cannot be read never
// replaces the accepted settings, so a half-finished save does not lose the allowlist.

import { createHash } from 'node:crypto'
import { resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { Signal } from '../../lib/signal.ts'
import type { Watches } from '../../lib/watch.ts'
import type { Folder } from '../../model/confinement.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import { CHOICE_LABELS } from '../../model/request.ts'
import { SETTINGS_VERSION, type Settings } from '../../model/settings.ts'
import type { Recorder } from '../audit/entry.ts'
import type { Health } from '../health/health.ts'
import type { Notices } from '../health/notices.ts'
import { expandHome, folderOf, isInside, type Paths } from '../host/paths.ts'
import type { Seals } from '../keychain/seals.ts'
import type { OpenedRequest, Requests } from '../requests/requests.ts'
import { Accepted, type SavedFiles } from './accepted.ts'
import { checkSettings } from './check.ts'
import { describeChange } from './describe-change.ts'
import { allOf, type Edit, setValue } from './edits.ts'
import { type ResolvedFolders, realFolder, resolveFolders } from './folders.ts'
import { SCHEMA_FILE } from './json-schema.ts'
import { findLoosenings, type Loosening } from './loosening.ts'
import { defaultSettings, parseSettings } from './parse.ts'
import { type Reading, SettingsFile } from './settings-file.ts'
import { type TaskFolders, withWritable } from './task-folders.ts'

interface Parts {
  paths: Paths
  seals: Seals
  audit: Recorder
  health: Health
  notices: Notices
  watches: Watches
  requests: Requests
  taskFolders: TaskFolders
  /** Whether an unconfined agent process is alive, which keeps the settings exposed. */
  isUnconfinedAlive(): boolean
}

const NEW_FILE = `{\n  "$schema": "./${SCHEMA_FILE}",\n  "version": ${SETTINGS_VERSION}\n}\n`
const LOOSENED_NOTICE = 'settings-loosened'
const BY_FILE = 'an edit of settings.json'

export class LiveSettings {
  readonly changed = new Signal()
  current: Settings
  readonly #parts: Parts
  readonly #file: SettingsFile
  readonly #accepted: Accepted
  #resolved: ResolvedFolders = { folders: [], entries: new Map() }
  #guarded: readonly Folder[] = []
  #reading: Reading | null = null
  #confirmation: OpenedRequest | null = null

  constructor(parts: Parts) {
    this.#parts = parts
    this.#accepted = new Accepted(parts.seals)
    this.current = this.#accepted.settings
    this.#file = new SettingsFile(parts.paths.settings, parts.watches, () => this.#reload())
    this.#publish()
    this.#reload()
    parts.taskFolders.changed.on(() => this.#publish())
    if (this.#accepted.isFirstStart) parts.notices.dismiss(LOOSENED_NOTICE)
  }

  /** The allowed folders that exist, by real path. These are for every client. A guard reads `guardedFolders`. */
  get folders(): readonly Folder[] {
    return this.#resolved.folders
  }

  /** Wherever a client may have been: the allowed folders, and those of live and ended tasks. It gives no access. */
  get guardedFolders(): readonly Folder[] {
    return this.#guarded
  }

  /** Kept with the accepted settings, since the loss of that file already makes the user confirm them all. */
  get savedFiles(): SavedFiles {
    return this.#accepted
  }

  get folderEntries(): ResolvedFolders['entries'] {
    return this.#resolved.entries
  }

  /** Takes in a save that has only just happened, and an allowed folder that has only just been made. */
  refresh(): void {
    if (this.#file.isStale) this.#reload()
    if (this.#resolved.entries.values().some((entry) => 'problem' in entry)) this.#publish()
  }

  /** Call before an unconfined agent process starts or GUI input is sent. If it throws, do neither. */
  markExposed(): void {
    this.refresh()
    this.#accepted.markExposed()
  }

  /** Sets one key, or removes it if `value` is undefined. */
  set(path: readonly string[], value: unknown, by: string): void {
    this.edit(setValue([...path], value), by)
  }

  /** A change made by the user. Throws if it could not be saved; one that only tightens is in force all the same. */
  edit(edit: Edit, by: string): void {
    const { text, problem } = this.#reload()
    const next = edited(this.#accepted.settings, edit)
    const assertReadable = (): void => {
      if (problem) throw new Failure('conflict', `Not saved: mend settings.json first (${problem}).`)
    }
    const save = (): void => {
      const saved = edit(text?.trim() ? text : NEW_FILE)
      this.#file.write(saved)
      this.#reading = { text: saved, ...parseSettings(saved) }
    }
    if (this.#loosenings(this.current, edited(this.current, edit)).length > 0) {
      assertReadable()
      this.#accept(next, by, save)
    } else {
      this.#accept(next, by)
      assertReadable()
      try {
        save()
      } catch (error) {
        // The file still allows more, which must wait for the user and not come back at the next start.
        this.#accepted.replace(next, true)
        throw error
      }
    }
    this.reconsider()
  }

  /** The user gives up what only the first reading of this folder's hide patterns hid. */
  confirmHideReading(typed: string, by: string): void {
    const placeOf = (path: string): string | null =>
      realFolder(resolve(expandHome(path, this.#parts.paths.home)))
    const { releasedHide } = this.#accepted
    const place = placeOf(typed)
    const kept = releasedHide.filter(({ path }) => !place || placeOf(path) !== place)
    if (kept.length === releasedHide.length) return
    const summary = `The hide patterns of ${typed} are now read only as in .gitignore`
    this.#parts.audit.record({ kind: 'settings', summary, decidedBy: by })
    this.#accepted.replaceReleasedHide(kept)
    this.#publish()
  }

  /** Weighs the file against what was accepted, and asks again if a confirmation is owed. */
  reconsider(): void {
    const reading = this.#reading ?? this.#reload()
    const { settings } = reading
    this.#parts.health.report(checkSettings(reading))
    this.#confirmation?.withdraw('settings.json changed again')
    const loosenings = settings ? this.#loosenings(this.#accepted.settings, settings) : []
    if (!settings) this.#publish()
    else if (loosenings.length === 0) this.#accept(settings, BY_FILE)
    else if (this.#isExposed()) this.#hold(settings, loosenings)
    else this.#acceptWithUndo(settings, loosenings)
  }

  close(): void {
    this.#file.close()
  }

  #reload(): Reading {
    let reading = this.#file.read()
    // A save that ran out of disk leaves an empty file, which must not wipe the last good allowlist.
    if (reading.text?.trim() === '' && !isDeepStrictEqual(this.#accepted.settings, defaultSettings())) {
      reading = { text: reading.text, settings: null, problem: 'line 1, column 1: the file is empty' }
    }
    if (reading.text === this.#reading?.text && reading.problem === this.#reading.problem)
      return this.#reading
    this.#reading = reading
    if (reading.problem)
      this.#parts.audit.note({ kind: 'settings', summary: `settings.json is unreadable: ${reading.problem}` })
    this.reconsider()
    return reading
  }

  #loosenings(from: Settings, to: Settings): Loosening[] {
    return findLoosenings(from, to, (typed) => {
      const path = resolve(expandHome(typed, this.#parts.paths.home))
      return realFolder(path) ?? path
    })
  }

  #isExposed(): boolean {
    // Linked into a writable allowed folder, the file is within reach of confined commands too.
    const { realPath } = this.#file
    const isInReach =
      !isInside(realPath, this.#parts.paths.data) && folderOf(realPath, this.#guarded)?.access === 'write'
    return this.#accepted.exposed || isInReach
  }

  /** A loosening is recorded and saved before it applies, and throws if either fails. */
  #accept(next: Settings, by: string, save?: () => void): void {
    const before = this.#accepted.settings
    const entry = { kind: 'settings', summary: describeChange(before, next), decidedBy: by } as const
    const differs = !isDeepStrictEqual(before, next)
    const loosens = this.#loosenings(before, next).length > 0
    if (loosens) this.#parts.audit.record(entry)
    save?.()
    if (differs) {
      const isOwed =
        this.#loosenings(next, this.#reading?.settings ?? next).length > 0 || Boolean(this.#reading?.problem)
      this.#accepted.replace(next, this.#parts.isUnconfinedAlive() || (isOwed && this.#accepted.exposed))
    }
    this.#publish()
    if (differs && !loosens) this.#parts.audit.note(entry)
  }

  #acceptWithUndo(settings: Settings, loosenings: Loosening[]): void {
    try {
      this.#accept(settings, BY_FILE)
    } catch {
      this.#hold(settings, loosenings)
      return
    }
    this.#parts.notices.show({
      id: LOOSENED_NOTICE,
      tone: 'info',
      title: 'settings.json now allows more',
      lines: loosenings.map(({ description }) => description),
      action: { label: 'Undo', run: () => this.edit(undoAll(loosenings), 'the user, with Undo') },
    })
  }

  #hold(settings: Settings, loosenings: Loosening[]): void {
    this.#accept(edited(settings, undoAll(loosenings)), BY_FILE)
    this.#confirmation = this.#parts.requests.open({
      kind: 'settings',
      client: null,
      hash: createHash('sha256').update(JSON.stringify(settings)).digest('hex'),
      wants: 'settings.json was changed to allow more',
      reason: 'An agent could have made this change, so it is not in force. Deny takes it out of the file.',
      blocks: [{ kind: 'code', text: loosenings.map(({ description }) => description).join('\n') }],
      choices: [{ id: 'confirm', label: CHOICE_LABELS.confirm, hint: 'You made this change yourself.' }],
      lapses: false,
      accept: ({ by }) => this.#accept(settings, by),
    })
    void this.#confirmation.answer.then(({ choice, by, byUser }) => {
      try {
        if (choice === 'deny' && byUser) this.edit(undoAll(loosenings), by)
      } catch (error) {
        this.#parts.notices.show({
          tone: 'warning',
          title: 'The denied change is still in settings.json',
          lines: [messageOf(error)],
        })
      }
    })
  }

  #publish(): void {
    const { settings } = this.#accepted
    const next = this.#reading?.problem ? { ...settings, strictApprovals: true } : settings
    const { remembered } = this.#parts.taskFolders
    const resolved = resolveFolders(
      next.allowlist.folders,
      this.#parts.paths.home,
      this.#accepted.releasedHide,
      remembered,
    )
    const guarded = withWritable(resolved.folders, remembered)
    if (isDeepStrictEqual([next, resolved, guarded], [this.current, this.#resolved, this.#guarded])) return
    this.#guarded = guarded
    this.current = next
    this.#resolved = resolved
    this.changed.emit()
  }
}

function undoAll(loosenings: readonly Loosening[]): Edit {
  return allOf(loosenings.map(({ undo }) => undo))
}

function edited(settings: Settings, edit: Edit): Settings {
  const parsed = parseSettings(edit(JSON.stringify(settings, null, 2)))
  if (parsed.settings) return parsed.settings
  throw new Failure('invalid_input', `${parsed.problem.replace(/^line .*?: /, '')}.`)
}
