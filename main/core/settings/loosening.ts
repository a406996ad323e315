// Which differences between two versions of the settings give more access, and how to take each back.
import { isDeepStrictEqual } from 'node:util'
import type { Settings, TextList } from '../../model/settings.ts'
import { isNegation, weakenedPatterns } from '../hide/hide-changes.ts'
import { isInside } from '../host/paths.ts'
import { type Edit, removeEntry, setInFolder, setValue } from './edits.ts'

export interface Loosening {
  description: string
  undo: Edit
}

type Place = (typed: string) => string

const LIST_WORDS: Record<TextList, string> = {
  commands: 'Allows the command',
  exactCommands: 'Allows the exact command',
  unconfinedCommands: 'Allows, unconfined, the command',
  serverTools: 'Allows the tool',
  sites: 'Allows the site',
  apps: 'Allows the app',
  env: 'Passes on the variable',
  redirectUris: 'Vouches for the redirect target',
}

/** @param place Where a folder as typed really is, so that nesting shows under any spelling. */
export function findLoosenings(from: Settings, to: Settings, place: Place = (typed) => typed): Loosening[] {
  const found: Loosening[] = []
  const key = (loosens: boolean, description: string, path: string[], before: unknown): void => {
    if (loosens) found.push({ description, undo: setValue(path, before) })
  }

  key(from.strictApprovals && !to.strictApprovals, 'Turns Strict approvals off', ['strictApprovals'], true)
  found.push(...folderLoosenings(from, to, place))
  for (const list of Object.keys(LIST_WORDS) as TextList[]) {
    for (const value of new Set(to.allowlist[list]).difference(new Set(from.allowlist[list]))) {
      found.push({ description: `${LIST_WORDS[list]} ${value}`, undo: removeEntry({ list, value }) })
    }
  }

  const { enabled, publicUrl, tunnel, port } = to.http
  key(enabled && !from.http.enabled, 'Turns HTTP on', ['http', 'enabled'], false)
  key(enabled && port !== from.http.port, `Moves HTTP to port ${port}`, ['http', 'port'], from.http.port)
  key(
    publicUrl !== null && publicUrl !== from.http.publicUrl,
    `Answers at ${publicUrl}`,
    ['http', 'publicUrl'],
    from.http.publicUrl,
  )
  key(
    tunnel !== 'off' && tunnel !== from.http.tunnel,
    `Opens a ${tunnel} tunnel`,
    ['http', 'tunnel'],
    from.http.tunnel,
  )

  for (const [group, noun] of [
    ['mcpServers', 'server'],
    ['agents', 'agent'],
  ] as const) {
    for (const [name, declared] of Object.entries(to[group])) {
      const before = Object.hasOwn(from[group], name) ? from[group][name] : undefined
      key(
        !isDeepStrictEqual(before, declared),
        `${before ? 'Changes' : 'Adds'} the ${noun} ${name}`,
        [group, name],
        before,
      )
    }
  }
  for (const limit of ['maxAgeDays', 'maxSizeMb'] as const) {
    key(
      to.audit[limit] < from.audit[limit],
      `Keeps less of the audit log (${limit} ${to.audit[limit]})`,
      ['audit', limit],
      from.audit[limit],
    )
  }
  return found
}

function folderLoosenings(from: Settings, to: Settings, place: Place): Loosening[] {
  const found: Loosening[] = []
  for (const { path, access } of to.allowlist.folders) {
    const before = from.allowlist.folders.filter((folder) => folder.path === path)
    const listsNow = to.allowlist.folders.flatMap((folder) => (folder.path === path ? [folder.hide] : []))
    const shown = before.flatMap((folder) => weakenedPatterns(folder.hide, listsNow))
    if (before.length === 0) {
      found.push({
        description: `Allows clients to ${access} ${path}`,
        undo: removeEntry({ list: 'folders', value: path }),
      })
    } else if (access === 'write' && before.every((folder) => folder.access === 'read')) {
      found.push({
        description: `Allows clients to write ${path}`,
        undo: setInFolder(path, 'access', 'read'),
      })
    }
    if (shown.length > 0) {
      const hiddenBefore = before.flatMap((folder) => folder.hide)
      const isGone = (pattern: string): boolean => !listsNow.flat().includes(pattern)
      const words = shown.map((pattern) => (isGone(pattern) ? pattern : `some of ${pattern}`))
      // Undo gives every entry for this path the same list, where a negation could undo another's pattern.
      const isAlone = before.length === 1 && listsNow.length === 1
      const restored = hiddenBefore.filter((pattern) => !isNegation(pattern) || (isAlone && !isGone(pattern)))
      const added = listsNow.flat().filter((pattern) => !isNegation(pattern) && !restored.includes(pattern))
      found.push({
        description: `Stops hiding ${words.join(', ')} in ${path}`,
        undo: setInFolder(path, 'hide', [...restored, ...added]),
      })
    }
  }
  // An entry may restrict a folder around it, or hide files in one inside it, so removing it can loosen.
  for (const gone of from.allowlist.folders) {
    if (to.allowlist.folders.some((folder) => folder.path === gone.path)) continue
    const limits = ({ path, access }: typeof gone): boolean =>
      isInside(place(gone.path), place(path))
        ? gone.hide.length > 0 || (gone.access === 'read' && access === 'write')
        : gone.hide.length > 0 && isInside(place(path), place(gone.path))
    if (to.allowlist.folders.some(limits)) {
      found.push({
        description: `Lifts the limits on ${gone.path}`,
        undo: setValue(['allowlist', 'folders', -1], gone),
      })
    }
  }
  return found
}
