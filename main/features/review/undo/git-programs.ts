// Keeps an undo from giving the user's git a hook or a setting that a client wrote. A new repository's config and
// hooks are real files until Drawbridge moves them into held changes, and a pass in that moment stores them.
// Their removal then looks like any other change, whose undo would go around the user's answer.
import { basename, dirname, join } from 'node:path'
import { editConfig, parseConfig, type Settings } from '../../../core/confinement/held/git-config.ts'
import { harmlessEdits } from '../../../core/confinement/held/harmless.ts'
import { editsBetween } from '../../../core/confinement/held/items.ts'
import { GIT_EXECUTES_LATER } from '../../../core/confinement/known-paths.ts'
import { isGitFolder } from '../git/state.ts'
import { type Difference, differencesOf } from '../store/differences.ts'
import { Draft } from '../store/draft.ts'
import { contentOf, type Entry, foldersAbove } from '../store/entry.ts'
import type { Objects } from '../store/objects.ts'
import type { StoredStep } from '../store/records.ts'
import type { PlannedUndo } from './plan.ts'

const MOST_CONFIG_BYTES = 1024 * 1024
/** The key under which a hook, a pointer, or a config that cannot be read, stands as a whole. */
const WHOLE = ''

/** As a file or a link, `.git` can name any folder, whose config and hooks git then obeys. */
function isPointer(path: string): boolean {
  return basename(path) === '.git'
}

/** The paths at or above this one that git would run or read, if their folder is a git folder. */
function gitPlacesOf(path: string): string[] {
  if (path.endsWith('.sample')) return []
  return [path, ...foldersAbove(path)].filter((each) => GIT_EXECUTES_LATER.includes(basename(each)))
}

function settingsOf(objects: Objects, path: string, entry: Entry | undefined): Settings {
  const hash = contentOf(entry)
  if (!hash) return new Map()
  const isConfig = entry?.kind === 'file' && basename(path).startsWith('config')
  const isReadable = isConfig && !path.includes('/hooks/') && (objects.sizeOf(hash) ?? 0) <= MOST_CONFIG_BYTES
  return (isReadable && parseConfig(objects.get(hash).toString('latin1'))) || new Map([[WHOLE, [hash]]])
}

/** The mark stands for the key together with its values. */
type Marked = { key: string; mark: string }

/** What a file has lost, and what it has gained that is not harmless. */
function editsOf(
  objects: Objects,
  folder: string,
  { path, before, after }: Difference,
): { path: string; lost: Marked[]; gained: Marked[] } {
  const [old, fresh] = [settingsOf(objects, path, before), settingsOf(objects, path, after)]
  const edits = editsBetween(old, fresh)
  const marked = (settings: Settings): Marked[] =>
    [...edits.keys()]
      .filter((key) => settings.has(key))
      .map((key) => ({ key, mark: JSON.stringify([key, settings.get(key)]) }))
  const repository = { gitFolder: join(folder, dirname(path)), isNew: !before }
  const harmless = basename(path) === 'config' ? harmlessEdits(old, edits, repository) : new Map()
  return { path, lost: marked(old), gained: marked(fresh).filter(({ key }) => !harmless.has(key)) }
}

/** Holds `PATH MARK` for each hook and setting that last arrived while a client could write. */
function writtenByClients(objects: Objects, folder: string, steps: readonly StoredStep[]): Set<string> {
  const written = new Set<string>()
  const isUsers = ({ author, basis }: StoredStep): boolean => author === 'user' || basis === 'undo'
  // The steps of one pass share their trees.
  const passes = Map.groupBy(steps, ({ at, before, after }) => `${at} ${before} ${after}`)
  for (const pass of passes.values()) {
    const files = [...differencesOf(objects, '', pass[0]?.before, pass[0]?.after)]
      .filter(({ path }) => isPointer(path) || gitPlacesOf(path).length > 0)
      .map((difference) => editsOf(objects, folder, difference))
    // What has only moved, as with a renamed repository, keeps its author.
    const moved = new Map(
      files.flatMap(({ path, lost }) =>
        lost.map(({ mark }) => [mark, written.has(`${path} ${mark}`)] as const),
      ),
    )
    for (const { path, gained } of files)
      for (const { mark } of gained)
        if (moved.get(mark) ?? !pass.every(isUsers)) written.add(`${path} ${mark}`)
        else written.delete(`${path} ${mark}`)
  }
  return written
}

/**
 * Such a file comes back under a name that git ignores, since its author may be the user after all.
 * @param history Gives all of the project's steps, also the reviewed ones.
 */
export function withoutGitPrograms(
  objects: Objects,
  folder: string,
  { plan, problems }: PlannedUndo,
  history: () => readonly StoredStep[],
): PlannedUndo {
  const isOfGit = (place: string): boolean =>
    dirname(place).endsWith('.git') || isGitFolder(objects, objects.find(plan.target, dirname(place)))
  const writes = [...differencesOf(objects, '', plan.before, plan.target)].filter(
    ({ path, after }) => contentOf(after) && (isPointer(path) || gitPlacesOf(path).some(isOfGit)),
  )
  if (writes.length === 0) return { plan, problems }

  const written = writtenByClients(objects, folder, history())
  const draft = new Draft(objects, plan.target)
  const withheld = new Map<string, string>()
  for (const difference of writes) {
    const { path, before, after } = difference
    const keys = editsOf(objects, folder, difference)
      .gained.filter(({ mark }) => written.has(`${path} ${mark}`))
      .map(({ key }) => key)
    if (keys.length === 0) continue
    const aside = `${path}.set-aside_${contentOf(after)?.slice(0, 8)}`
    draft.set(aside, after)
    if (keys.includes(WHOLE)) draft.set(path, before)
    else {
      const present = settingsOf(objects, path, before)
      const edits = new Map(keys.map((key) => [key, present.get(key) ?? null]))
      draft.write(path, Buffer.from(editConfig(draft.read(path)?.toString('latin1') ?? '', edits), 'latin1'))
    }
    const what = keys.includes(WHOLE) ? 'it' : keys.join(', ')
    withheld.set(
      path,
      `${join(folder, path)}: A client may have written ${what}, so your git does not get that back. The file is beside it as ${basename(aside)}.`,
    )
  }
  return { plan: { ...plan, target: draft.commit() }, problems: new Map([...problems, ...withheld]) }
}
