// Works out what each update of a push does, from the pack's objects and from what the server says.
import { type GitObject, type GitObjects, isZero } from '../../lib/git/objects.ts'
import type { PushHead, RefUpdate } from '../../lib/git/receive-pack.ts'
import { type Advertisement, GitServer, type UploadPack } from '../../lib/git/upload-pack.ts'
import type { PushEffect } from '../../model/push.ts'
import { History, type Walk } from './history.ts'

/** A request with more ids could fill a pipe in both directions. */
const MOST_ASKED_IDS = 500

export interface Examination {
  updates: (RefUpdate & { effect: PushEffect })[]
  /** Null if the server could not be asked. */
  advertisement: Advertisement | null
  /** The pack's commits to which the updates lead, nearest first. */
  commits: [id: string, commit: GitObject][]
  /** The commits that a branch gains from elsewhere on the server, if they had to be fetched. */
  fetchedCommits: [id: string, commit: GitObject][]
  /** Whether the updates lead to an object that was not read from the pack, and that the server did not confirm. */
  hasUnreadCommits: boolean
}

export async function examine(
  head: PushHead,
  objects: GitObjects,
  openUploadPack: () => Promise<UploadPack>,
  signal: AbortSignal,
): Promise<Examination> {
  const history = new History(head.format)
  history.add(objects)
  const sent = history.walk(head.updates.map(({ newId }) => newId).filter((id) => !isZero(id)))
  const commits = [...sent.passed].filter(([, { type }]) => type === 'commit')
  const ancestry = new Ancestry(history, head.shallow)

  let advertisement: Advertisement | null = null
  let unconfirmed = [...sent.edge]
  let fetched: GitObjects = new Map()
  let uploadPack: UploadPack | undefined
  try {
    uploadPack = await openUploadPack()
    const server = new GitServer(uploadPack, signal)
    const advertised = await server.readAdvertisement()
    advertisement = advertised
    unconfirmed = unconfirmed.filter((id) => !advertised.tips.has(id))
    const open = head.updates.filter((update) => effectOf(update, advertised, ancestry) === 'may-force')
    const wanted = new Set([...unconfirmed, ...open.flatMap((update) => ancestry.missingFor(update))])
    if (wanted.size > 0 && wanted.size + open.length <= MOST_ASKED_IDS) {
      if (open.length > 0) {
        const had = open.map(({ oldId }) => oldId)
        fetched = await server.fetchCommits(advertised, [...wanted], had)
        ancestry.complete(fetched, had)
        unconfirmed = []
      } else {
        const known = await server.findKnown(advertised, unconfirmed)
        unconfirmed = unconfirmed.filter((id) => !known.has(id))
      }
    }
  } catch {
    signal.throwIfAborted()
    // What the server does not confirm stays unproven, and the push then asks.
  } finally {
    uploadPack?.close()
  }
  const updates = head.updates.map((update) => ({
    ...update,
    effect: effectOf(update, advertisement, ancestry),
  }))
  const fetchedCommits = [...fetched].filter(([id, { type }]) => type === 'commit' && !objects.has(id))
  return { updates, advertisement, commits, fetchedCommits, hasUnreadCommits: unconfirmed.length > 0 }
}

function effectOf(update: RefUpdate, advertisement: Advertisement | null, ancestry: Ancestry): PushEffect {
  const { ref, oldId, newId } = update
  if (isZero(newId)) return 'deletes'
  const isAdvertised = advertisement !== null && /^refs\/(heads|tags)\//.test(ref)
  if (isAdvertised && advertisement.refs.get(ref) !== (isZero(oldId) ? undefined : oldId)) return 'stale'
  if (isZero(oldId)) return 'creates'
  return ref.startsWith('refs/heads/') ? ancestry.effectOf(update) : 'moves'
}

/** Whether a branch's old commit is among the ancestors of its new one. */
class Ancestry {
  readonly #history: History
  readonly #shallow: ReadonlySet<string>
  /** The server has sent every commit between the pack and this one. */
  #completeFrom: string | null = null

  constructor(history: History, shallow: ReadonlySet<string>) {
    this.#history = history
    this.#shallow = shallow
  }

  complete(fetched: GitObjects, had: readonly string[]): void {
    this.#history.add(fetched)
    // With several old commits, the server leaves out the ancestors of each, and one may lie behind another.
    this.#completeFrom = new Set(had).size === 1 ? (had[0] ?? null) : null
  }

  effectOf(update: RefUpdate): 'adds' | 'forces' | 'may-force' {
    const { edge } = this.#walk(update)
    if (edge.has(update.oldId)) return 'adds'
    const isCut = [...edge].some((id) => this.#history.has(id))
    return edge.size === 0 || (this.#completeFrom === update.oldId && !isCut) ? 'forces' : 'may-force'
  }

  missingFor(update: RefUpdate): string[] {
    return [...this.#walk(update).edge].filter((id) => !this.#history.has(id))
  }

  /** A server may drop what lies behind a shallow commit, so no proof passes through one. */
  #walk({ oldId, newId }: RefUpdate): Walk {
    return this.#history.walk(
      [newId],
      (id, { type }) => id === oldId || type === 'tag' || this.#shallow.has(id),
    )
  }
}
