// The Allowlist page's state and commands.

import { resolve } from 'node:path'
import type { EntryView } from '../../../preload/contract/control.ts'
import { WindowsPaths } from '../../core/confinement/wsl.ts'
import type { Usage } from '../../core/gate/usage.ts'
import { expandHome, isInside } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { warningFor } from '../../core/permissions/command-rules.ts'
import { warningForExactRule } from '../../core/permissions/exact-rules.ts'
import { normalPattern } from '../../core/permissions/site-pattern.ts'
import { allow } from '../../core/settings/allow.ts'
import { removeEntry, setInFolder } from '../../core/settings/edits.ts'
import { previewHide } from '../../core/settings/hide-preview.ts'
import type { Client } from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import type { TextList } from '../../model/settings.ts'
import { spellApp, warningForApp } from './app-entries.ts'

const NEWLY_PAIRED: Client = {
  id: 'client_trial',
  name: 'A new client',
  origin: { kind: 'local', program: { executable: '' } },
  access: 'confined',
  network: true,
  byHost: true,
  pairedAt: 0,
}

const ALL_OF_HOME =
  'This holds all of your home folder, where only the known credential stores are hidden. A project folder is safer.'

const ON_WINDOWS =
  'On a Windows drive, hidden files and git hooks are not reliably protected. A folder in the Linux home is safer.'

const READING_CHANGED =
  'Hide patterns are now read as in .gitignore. What these hid before stays hidden until you confirm the difference under Hide files.'

const WARNINGS: Partial<Record<TextList, (value: string, home: string) => string | null>> = {
  apps: warningForApp,
  commands: warningFor,
  exactCommands: warningForExactRule,
  sites: (value) =>
    normalPattern(value) === null
      ? 'This is no URL pattern, so it allows nothing. Write it like https://example.com/*.'
      : null,
}

export function serveAllowlist(
  { view, paths, settings, clients, gate }: Needs<'view' | 'paths' | 'settings' | 'clients' | 'gate'>,
  usage: Usage,
): void {
  const entries = (): EntryView[] => {
    const { folders, ...lists } = settings.current.allowlist
    const windows = new WindowsPaths()
    const folderViews = folders.map(({ path, access, hide }): EntryView => {
      const found = settings.folderEntries.get(path)
      const real = found && 'real' in found ? found.real : null
      const breadth = real && isInside(paths.home, real) ? ALL_OF_HOME : null
      const drive = real && windows.touchesDrive(real) ? ON_WINDOWS : null
      const reading = found && 'released' in found && found.released.length > 0 ? READING_CHANGED : null
      return {
        entry: { list: 'folders', value: path, access },
        hide,
        lastUsedAt: real ? usage.lastUsed({ list: 'folders', value: real }) : null,
        warning:
          found && 'problem' in found
            ? found.problem
            : [breadth ?? drive, reading].filter(Boolean).join(' ') || null,
      }
    })
    const textViews = (Object.keys(lists) as TextList[]).flatMap((list) =>
      [...new Set(lists[list])].map((value) => ({
        entry: { list, value },
        hide: [],
        lastUsedAt: usage.lastUsed({ list, value }),
        warning: WARNINGS[list]?.(value, paths.home) ?? null,
      })),
    )
    return [...folderViews, ...textViews]
  }

  view.slice('allowlist', entries, [settings.changed, usage.changed])
  view.slice('refusals', () => gate.refusals.list(), [gate.refusals.changed])
  view.handle('allowlist.add', (input, by) => {
    const spelled = input.entries.map((entry) =>
      entry.list === 'apps' ? { ...entry, value: spellApp(entry.value, paths.home) } : entry,
    )
    allow(settings, spelled, paths.home, by)
  })
  view.handle('allowlist.remove', ({ entry }, by) => settings.edit(removeEntry(entry), by))
  view.handle('allowlist.hide', ({ path, patterns, confirmsReading }, by) => {
    settings.edit(setInFolder(path, 'hide', patterns), by)
    if (confirmsReading) settings.confirmHideReading(path, by)
  })
  let previewing = new AbortController()
  view.handle('allowlist.previewHide', ({ path, patterns }) => {
    const found = settings.folderEntries.get(path)
    if (!found || 'problem' in found)
      throw new Failure('not_found', found?.problem ?? 'This folder is no longer allowed.')
    // Each key that is typed asks again, and only the last answer is shown.
    previewing.abort()
    previewing = new AbortController()
    const typed = resolve(expandHome(path, paths.home))
    return previewHide({ ...found, typed, patterns }, paths, previewing.signal)
  })
  view.handle('allowlist.try', (input) =>
    gate.trial(clients.get(input.clientId ?? '') ?? NEWLY_PAIRED, input.tool, input.arguments),
  )
}
