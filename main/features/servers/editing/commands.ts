// Serves the form that adds, edits and tests one of the user's own servers.
import { isDeepStrictEqual } from 'node:util'
import { isExposed, type SecretUse, type ServerForm } from '../../../../preload/contract/servers.ts'
import type { Needs } from '../../../core/needs.ts'
import { allOf, type Edit, setValue } from '../../../core/settings/edits.ts'
import { IN_WINDOW } from '../../../core/window/view.ts'
import { expected } from '../../../lib/diagnostics.ts'
import { digest } from '../../../lib/digest.ts'
import { Failure } from '../../../model/failure.ts'
import { broken, type Entry } from '../declarations/declaration.ts'
import { secretsOf } from '../declarations/launch.ts'
import type { ServerParts } from '../server.ts'
import type { Servers } from '../servers.ts'
import { Drafts, secretsNamedBy } from './draft.ts'
import { entryFrom, formOf, type RawEntry } from './form.ts'
import { tryServer } from './trial.ts'

type Parts = ServerParts & Needs<'view' | 'settings' | 'onQuit'>

/** Without a value, the stored one is meant. */
interface GivenSecret {
  name: string
  use: SecretUse
  value: string | undefined
}

export function serveEditing(parts: Parts, servers: Servers): void {
  const { view, settings, sources, records, receipts, secrets, killSwitch } = parts
  const drafts = new Drafts(parts)
  let testing = new AbortController()
  let tested: Promise<unknown> = Promise.resolve()

  /** The entry that the form was filled from. Undefined for a new one. */
  function savedEntry({ name, basis }: ServerForm): unknown {
    settings.refresh()
    const { mcpServers } = settings.current
    const saved = Object.hasOwn(mcpServers, name) ? mcpServers[name] : undefined
    if (!basis && saved !== undefined)
      throw new Failure('conflict', `settings.json already has a server named ${name}.`)
    if (basis && (saved === undefined || digest(saved) !== basis))
      throw new Failure(
        'conflict',
        `${name} has changed in settings.json meanwhile. Close this, and edit it again.`,
      )
    return saved
  }

  /** Those that were typed, and those that the saved server has. A withheld one must be typed again. */
  function givenSecrets(form: ServerForm, entry: Entry, uses: Map<string, SecretUse>): GivenSecret[] {
    return [...uses].flatMap(([name, use]) => {
      const value = Object.hasOwn(form.secrets, name) ? form.secrets[name] : undefined
      const stored = records
        .of(entry)
        .secrets.find(
          (each) => form.basis && each.name === name && !each.isWithheld && (use !== 'value' || each.value),
        )
      if (value === undefined && !stored) return []
      if (isExposed(use) && !form.mayExposeSecrets && !stored?.mayEnterEnvironment)
        throw broken(
          `Your other programs could read ${name} where this server takes it. Agree to that first.`,
        )
      return [{ name, use, value }]
    })
  }

  view.handle('server.form', ({ id }) => {
    const entry = sources.list().find((each) => each.id === id && each.workspace === null)
    if (!entry) throw new Failure('not_found', 'That server is not in settings.json.')
    return formOf(entry.name, settings.current.mcpServers[entry.name])
  })

  view.plan('server.save', (form) => {
    const raw = entryFrom(form, savedEntry(form))
    const entry = drafts.read(form.name, raw)
    if (entry.kind === 'broken') throw broken(entry.cause)
    const given = givenSecrets(form, entry, secretsNamedBy(entry))
    const enteredFor = entry.kind === 'declared' ? digest(entry.declaration) : undefined
    return {
      summary: `${form.basis ? 'Edited' : 'Added'} the server “${form.name}”`,
      detail: { server: entry.id, secrets: given.map(({ name }) => name) },
      async run() {
        const before = savedEntry(form)
        // First, so that a secret that was typed for a new address can never reach the earlier one.
        if (!isDeepStrictEqual(before, raw)) settings.edit(changeTo(form.name, before, raw), IN_WINDOW)
        await servers.find(entry.id)?.stop({ kind: 'starting' })
        try {
          for (const { name, value, use } of given) await secrets.set(entry, name, value, use, enteredFor)
        } finally {
          parts.notices.dismiss(entry.id)
          servers.find(entry.id)?.start()
        }
      },
    }
  })

  view.plan('server.test', async (form) => {
    const entry = drafts.declare(form.name, entryFrom(form, savedEntry(form)))
    const inspection = await drafts.inspect(entry)
    if (!receipts.wouldStart(inspection))
      throw new Failure(
        'denied',
        'It needs your review before it runs, as after a change to its files. Save it, and read its request.',
      )
    const uses = secretsOf(inspection.launch)
    const values = new Map<string, string>()
    for (const { name, value } of givenSecrets(form, entry, uses)) {
      const known = value ?? (await secrets.read(entry, name))
      if (known !== null) values.set(name, known)
    }
    const missing = [...uses.keys()].find((name) => !values.has(name))
    if (missing) throw broken(`The test needs a value for ${missing}.`)
    return {
      summary: `Tested the server “${form.name}”`,
      detail: { server: entry.id, digest: inspection.content.digest },
      run() {
        testing.abort()
        testing = new AbortController()
        const { signal } = testing
        const result = tested.then(() => tryServer(parts, inspection, values, signal))
        tested = result.catch(expected('The form shows it'))
        return result
      },
    }
  })
  view.handle('server.endTest', () => testing.abort())
  view.detached.on(() => testing.abort())
  killSwitch.changed.on(() => testing.abort())
  parts.onQuit(() => {
    testing.abort()
    return tested
  })
}

/** Key by key, so that the comments beside the other keys stay. */
function changeTo(name: string, before: unknown, after: RawEntry): Edit {
  const path = ['mcpServers', name]
  if (!before || typeof before !== 'object' || Array.isArray(before)) return setValue(path, after)
  const changed = Object.keys({ ...before, ...after }).filter(
    (key) => !isDeepStrictEqual((before as RawEntry)[key], after[key]),
  )
  return allOf(changed.map((key) => setValue([...path, key], after[key])))
}
