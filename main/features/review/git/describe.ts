// Puts a change of a repository into words and commits.
import { inflateSync } from 'node:zlib'
import type { Commit } from '../../../../preload/contract/timeline.ts'
import { countOf } from '../../../core/files/limits.ts'
import { describeCommit, type GitObject, linksOf } from '../../../lib/git/objects.ts'
import { Draft } from '../store/draft.ts'
import { contentOf } from '../store/entry.ts'
import type { Objects } from '../store/objects.ts'
import { countRestaged } from './index-file.ts'
import { headIn, lostObjects, otherChanges, type RefChange, refChanges, STASH, STASH_LOG } from './state.ts'

const MOST_COMMITS = 100
const MOST_NOTES = 20
const MOST_COMMIT_BYTES = 1024 * 1024
const OBJECT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?$/

export interface RepositoryNews {
  notes: string[]
  commits: Commit[]
}

/** Both are trees of a git folder. It has no notes if git has only tidied or refreshed what it had. */
export function describeRepository(objects: Objects, from: string, to: string): RepositoryNews {
  const [before, after] = [new Draft(objects, from), new Draft(objects, to)]
  const differs = (path: string): boolean => contentOf(before.get(path)) !== contentOf(after.get(path))
  const refs = refChanges(before, after).filter(({ name }) => name !== STASH)
  const restaged = differs('index') ? countRestaged(before.read('index'), after.read('index')) : 0
  const others = new Set(otherChanges(objects, from, to).map(({ path }) => path.split('/')[0]))
  const lost = lostObjects(objects, from, to).length
  const notes = [
    differs('HEAD') && `Switched from ${placeOf(headIn(before))} to ${placeOf(headIn(after))}`,
    ...refs.slice(0, MOST_NOTES).map(describeRef),
    refs.length > MOST_NOTES && `${countOf(refs.length - MOST_NOTES, 'more ref')} changed`,
    restaged !== 0 && `The index changed${restaged ? ` for ${countOf(restaged, 'file')}` : ''}`,
    differs(STASH_LOG) && `The stash went from ${stashSize(before)} to ${stashSize(after)}`,
    others.size > 0 && `Other state changed: ${[...others].slice(0, MOST_NOTES).join(', ')}`,
    lost > 0 && `${countOf(lost, 'file')} of git’s objects went or changed, as when git packs them`,
  ].filter((note) => note !== false)
  const tips = [headIn(after), ...refs.map((ref) => ref.after ?? '')]
  return { notes, commits: newCommits(before, after, tips) }
}

function placeOf(value: string): string {
  return OBJECT_ID.test(value) ? value.slice(0, 7) : value.replace(/^ref: (refs\/heads\/)?/, '')
}

function describeRef({ name, before, after }: RefChange): string {
  const ref = name.replace(/^refs\/heads\//, 'Branch ').replace(/^refs\/tags\//, 'Tag ')
  if (before && after) return `${ref} moved from ${placeOf(before)} to ${placeOf(after)}`
  return before ? `${ref} was deleted at ${placeOf(before)}` : `${ref} was made at ${placeOf(after ?? '')}`
}

function stashSize(draft: Draft): string {
  return countOf(draft.read(STASH_LOG)?.toString().match(/\n/g)?.length ?? 0, 'entry', 'entries')
}

/** Git writes a new commit as a file of its own. One that it has packed since is not found. */
function newCommits(before: Draft, after: Draft, tips: readonly string[]): Commit[] {
  const commits: Commit[] = []
  const ids = new Set(tips.filter((tip) => OBJECT_ID.test(tip)))
  for (const id of ids) {
    const path = `objects/${id.slice(0, 2)}/${id.slice(2)}`
    const commit = before.get(path) ? null : looseCommit(after.read(path))
    if (!commit) continue
    if (commits.push({ id, ...describeCommit(commit) }) === MOST_COMMITS) break
    for (const parent of linksOf(commit, id.length === 40 ? 'sha1' : 'sha256')) ids.add(parent)
  }
  return commits
}

function looseCommit(file: Buffer | undefined): GitObject | null {
  try {
    const object = file && inflateSync(file, { maxOutputLength: MOST_COMMIT_BYTES })
    if (object?.toString('latin1', 0, 7) !== 'commit ') return null
    return { type: 'commit', content: object.subarray(object.indexOf(0) + 1) }
  } catch {
    // A client can write anything there.
    return null
  }
}
