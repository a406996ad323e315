import { resolve } from 'node:path'
import { Failure } from '../../model/failure.ts'
import { parseHostPattern, spellPattern } from '../../model/host-pattern.ts'
import type { AllowlistEntry } from '../../model/settings.ts'
import { abbreviateHome, expandHome } from '../host/paths.ts'
import { addEntry, allOf } from './edits.ts'
import { realFolder } from './folders.ts'
import type { LiveSettings } from './live-settings.ts'

/** Adds entries to the allowlist. A folder that is already listed, under any spelling, takes the new access. */
export function allow(
  settings: LiveSettings,
  entries: readonly AllowlistEntry[],
  home: string,
  by: string,
): void {
  const spelled = (entry: AllowlistEntry): AllowlistEntry => {
    if (entry.list === 'hosts')
      return { ...entry, value: spellHost(entry.value, settings.current.allowlist.hosts) }
    if (entry.list !== 'folders' || settings.folderEntries.has(entry.value)) return entry
    const path = expandHome(entry.value.trim(), home)
    if (!path.startsWith('/')) throw new Failure('invalid_input', `${entry.value} must start with / or ~/.`)
    const real = realFolder(path)
    if (!real) throw new Failure('not_found', `There is no folder ${entry.value}.`)
    const listed = settings.folderEntries
      .entries()
      .find(([, found]) => 'real' in found && found.real === real)
    return { ...entry, value: listed?.[0] ?? abbreviateHome(resolve(path), home) }
  }
  settings.edit(allOf(entries.map(spelled).map(addEntry)), by)
}

/** A host that is already listed keeps the spelling that it has there, so that it is not added twice. */
function spellHost(typed: string, listed: readonly string[]): string {
  const normal = (text: string): string => {
    const pattern = parseHostPattern(text)
    if ('problem' in pattern) throw new Failure('invalid_input', pattern.problem)
    return spellPattern(pattern)
  }
  const wanted = normal(typed)
  return listed.find((other) => normal(other) === wanted) ?? wanted
}
