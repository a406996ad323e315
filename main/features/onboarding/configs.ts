// Adds Drawbridge to a client's config and takes it out again: shown first, backed up, and recorded.

import { hash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { readdir, rm, stat, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { AppView, Change, Preview } from '../../../preload/contract/onboarding.ts'
import type { Recorder } from '../../core/audit/entry.ts'
import { type App, launches } from '../../core/client-configs/apps.ts'
import {
  type ConfigFile,
  causeOf,
  diffOf,
  readConfig,
  replaceConfig,
} from '../../core/client-configs/config-file.ts'
import { makePrivateFolder } from '../../core/host/paths.ts'
import { logged } from '../../lib/diagnostics.ts'
import { newId } from '../../lib/ids.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import type { Progress } from './progress.ts'

const SPARE_BACKUPS = 5

type Action = Change['action']

interface Plan {
  file: ConfigFile
  /** Null removes the file. */
  after: string | null
  hash: string
}

interface Parts {
  audit: Recorder
  progress: Progress
  /** The folder for backups, which hold whatever secrets the configs do. */
  backups: string
}

export class Configs {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** Never throws, so that one broken config does not hide the other clients. */
  async describe(app: App): Promise<AppView> {
    const { id, name, path, cautions = [] } = app
    const view = { id, name, path, cautions, problem: null, canUndo: false }
    try {
      const { text } = await readConfig(app.path)
      if (text === null) return { ...view, state: app.traces.some(existsSync) ? 'found' : 'absent' }
      const entry = app.format.entryOf(text)
      if (entry === undefined) return { ...view, state: 'found' }
      const canUndo = app.path in this.#parts.progress.current.edits
      return { ...view, canUndo, state: launches(entry, app) ? 'configured' : 'outdated' }
    } catch (error) {
      return { ...view, state: 'broken', problem: explain(app, error).message }
    }
  }

  async preview(app: App, action: Action): Promise<Preview> {
    const { file, after, hash } = await this.#plan(app, action)
    return {
      path: app.path,
      target: file.target === app.path ? null : file.target,
      isNew: file.text === null,
      diff: diffOf(file.text, after),
      hash,
    }
  }

  /** Gives the backup's path. */
  async change(app: App, action: Action, shown: string, by: string): Promise<string | null> {
    const { audit, progress, backups } = this.#parts
    const { file, after, hash } = await this.#plan(app, action)
    if (hash !== shown) throw changedMeanwhile(app)
    const backup = file.text === null ? null : `${newId(app.id)}-${basename(app.path)}`
    // No diff here: its context, or the entry that it replaces, may hold the user's secrets.
    const entry = {
      kind: 'user',
      summary: `${action === 'connect' ? 'Add Drawbridge to' : 'Undo the change to'} the config of ${app.name}`,
      decidedBy: by,
      detail: { path: app.path, backup },
    } as const
    audit.record(entry)
    try {
      makePrivateFolder(backups)
      if (backup) await writeFile(join(backups, backup), file.text ?? '', { mode: 0o600, flush: true })
      if (!isDeepStrictEqual(await readConfig(app.path), file)) throw changedMeanwhile(app)
      await replaceConfig(file, after)
    } catch (error) {
      const failure = explain(app, error)
      audit.note({ ...entry, outcome: failure.code })
      throw failure
    }
    const { [app.path]: _earlier, ...edits } = progress.current.edits
    if (action === 'connect') edits[app.path] = { backup, written: digest(after) }
    progress.update({ edits })
    await this.#prune(app).catch(logged('Pruning backups'))
    return backup && join(backups, backup)
  }

  /** Keeps a client's newest backups, and any that an Undo needs. */
  async #prune({ id }: App): Promise<void> {
    const { backups, progress } = this.#parts
    const needed = Object.values(progress.current.edits).map(({ backup }) => backup)
    const spare = await Promise.all(
      (await readdir(backups))
        .filter((name) => name.startsWith(`${id}_`) && !needed.includes(name))
        .map(async (name) => ({ name, at: (await stat(join(backups, name))).mtimeMs })),
    )
    for (const { name } of spare.sort((a, b) => b.at - a.at).slice(SPARE_BACKUPS))
      await rm(join(backups, name))
  }

  async #plan(app: App, action: Action): Promise<Plan> {
    try {
      const file = await readConfig(app.path)
      const after =
        action === 'connect'
          ? app.format.withEntry(file.text ?? '', updated(app.format.entryOf(file.text ?? ''), app))
          : await this.#undone(app, file)
      return { file, after, hash: digest(JSON.stringify([file, after])) }
    } catch (error) {
      throw explain(app, error)
    }
  }

  /** The backup itself while the file is as Drawbridge left it. After that, only the entry goes back. */
  async #undone({ path, name, format }: App, { text }: ConfigFile): Promise<string | null> {
    const edit = this.#parts.progress.current.edits[path]
    if (!edit || text === null) throw new Failure('conflict', `There is no change to ${name} to undo.`)
    const original = edit.backup && (await readConfig(join(this.#parts.backups, edit.backup))).text
    const isBackupLost = edit.backup !== null && original === null
    if (digest(text) === edit.written && !isBackupLost) return original
    return format.withEntry(text, format.entryOf(original ?? ''))
  }
}

/** What the user has added to an entry that launches a program, such as a timeout, stays. */
function updated(entry: unknown, app: App): Record<string, unknown> {
  const { enabled: _, ...fields }: Record<string, unknown> = Object(entry)
  return 'command' in fields ? { ...fields, ...app.entry } : app.entry
}

function digest(text: string | null): string {
  return hash('sha256', text ?? '')
}

function changedMeanwhile({ name }: App): Failure {
  return new Failure('conflict', `The config of ${name} has changed since it was shown. Nothing was written.`)
}

function explain({ path }: App, error: unknown): Failure {
  const failure = toFailure(error)
  if (failure.code === 'conflict') return failure
  return new Failure(
    failure.code,
    `${basename(path)} was left alone: ${causeOf(error)}. Mend that, or add the entry by hand.`,
  )
}
