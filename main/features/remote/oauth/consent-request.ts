// The question that the user is asked about a sign-in, and what the answer may say.
import { z } from 'zod'
import {
  type ConsentAnswer,
  type ConsentForm,
  consentAnswerSchema,
} from '../../../../preload/contract/remote.ts'
import { expandHome, folderOf } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import type { RequestDraft } from '../../../core/requests/requests.ts'
import { realFolder } from '../../../core/settings/folders.ts'
import { Failure } from '../../../model/failure.ts'
import type { Authorization } from './authorization.ts'
import { isDocumentId } from './documents.ts'
import { nameWarnings } from './target.ts'

export function consentForm(
  { registration, target }: Authorization,
  code: string,
  source: string,
): ConsentForm {
  return {
    code,
    name: registration.name,
    document: isDocumentId(registration.id) ? registration.id : null,
    target,
    warnings: [target.warning ?? [], target.disguises, nameWarnings(registration.name)].flat(),
    from: source === 'local' ? null : source,
  }
}

export function consentRequest(form: ConsentForm, clientId: string, hash: string): RequestDraft {
  const rows: [string, string | null][] = [
    ['Code', form.code],
    ['Name (its own claim)', form.name],
    ['Described at', form.document],
    ['Redirect target', form.target.uri],
    ['Its host', form.target.host],
    ['The target is', form.target.verdict],
    ['Asked from', form.from],
  ]
  return {
    kind: 'consent',
    source: 'remote sign-ins',
    client: { id: clientId, name: form.name },
    hash,
    wants: 'sign in as a remote client',
    reason: 'Go on only if you started this yourself, and your browser shows the same code.',
    blocks: [
      { kind: 'facts', rows: rows.filter((row): row is [string, string] => row[1] !== null) },
      ...form.warnings.map((text) => ({ kind: 'warning', text }) as const),
    ],
    choices: [
      {
        id: 'authorize',
        label: 'Authorize',
        hint: 'It can read your allowed folders and use tools under your rules, until you forget it.',
      },
    ],
    form,
  }
}

/** Gives the folder as its real path. */
export function readConsentAnswer(
  form: unknown,
  { settings, paths }: Needs<'settings' | 'paths'>,
): ConsentAnswer {
  const parsed = consentAnswerSchema.safeParse(form)
  if (!parsed.success) throw new Failure('invalid_input', z.prettifyError(parsed.error))
  const { folder } = parsed.data
  if (!folder) return parsed.data
  const path = realFolder(expandHome(folder.path, paths.home))
  if (!path || folderOf(path, settings.folders)?.access !== 'write')
    throw new Failure('invalid_input', `${folder.path} is not a writable allowed folder. Choose another.`)
  return { ...parsed.data, folder: { ...folder, path } }
}
