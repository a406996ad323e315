// Which differences between two versions of the settings give more access, and how to take each back.
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { looseningRules, type Settings, settingsSchema, type TextList } from '../../model/settings.ts'
import { isNegation, weakenedPatterns } from '../hide/hide-changes.ts'
import { isInside } from '../host/paths.ts'
import { type Edit, removeEntry, setInFolder, setValue } from './edits.ts'

export interface Loosening {
  description: string
  undo: Edit
}

type Place = (typed: string) => string

/** @param place Where a folder as typed really is, so that nesting shows under any spelling. */
export function findLoosenings(
  from: Settings,
  to: Settings,
  place: Place = (typed) => typed,
  schema: z.ZodType = settingsSchema,
): Loosening[] {
  function compare(field: z.ZodType, path: string[], before: unknown, after: unknown): Loosening[] {
    if (isDeepStrictEqual(before, after)) return []
    const whole = (description: string | false): Loosening[] =>
      description ? [{ description, undo: setValue(path, before) }] : []
    const rule = looseningRules.get(field)
    if (!rule) {
      const group = field instanceof z.ZodPrefault ? field.unwrap() : field
      if (!(group instanceof z.ZodObject)) return whole(`Changes ${path.join('.')}`)
      return Object.entries(group.shape).flatMap(([key, inner]) =>
        compare(inner, [...path, key], valueAt(before, key), valueAt(after, key)),
      )
    }
    if (rule === 'folders') return folderLoosenings(from, to, place)
    if ('when' in rule) return whole(rule.when(before, after, to))
    if ('eachAdded' in rule) {
      return [...new Set(after as string[]).difference(new Set(before as string[]))].map((value) => ({
        description: `${rule.eachAdded} ${value}`,
        undo: removeEntry({ list: path.at(-1) as TextList, value }),
      }))
    }
    return Object.entries(after as object).flatMap(([name, declared]) => {
      const earlier = valueAt(before, name)
      if (isDeepStrictEqual(earlier, declared)) return []
      if (earlier && rule.isHarmless?.(earlier as never, declared as never)) return []
      const words = [
        earlier ? 'Changes' : 'Adds',
        'the',
        rule.eachDeclared,
        name,
        rule.describe?.(declared as never),
      ]
      return [{ description: words.filter(Boolean).join(' '), undo: setValue([...path, name], earlier) }]
    })
  }
  return compare(schema, [], from, to)
}

function valueAt(group: unknown, key: string): unknown {
  return Object.getOwnPropertyDescriptor(group ?? {}, key)?.value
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
