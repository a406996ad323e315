// Says why a push must always ask, and words what its request shows.
import { describeCommit, isZero } from '../../lib/git/objects.ts'
import { asUtf8 } from '../../lib/git/packets.ts'
import type { PushHead } from '../../lib/git/receive-pack.ts'
import { MOST_RECORDED_ITEMS } from '../../model/list-lengths.ts'
import type { PushEffect, PushFindings } from '../../model/push.ts'
import type { ListItem } from '../../model/request.ts'
import type { Examination } from './examine.ts'

const MOST_SHOWN_COMMITS = 50
const MOST_NAMED_REFS = 3
const MOST_SUBJECT_LENGTH = 200
const MOST_AUTHOR_LENGTH = 60
const MOST_OPTION_LENGTH = 10_000
const SHORT_ID_LENGTH = 8

type Update = Examination['updates'][number]

interface Concern {
  /** Stands beside the ref in the list. */
  warning: string
  sentence(refs: string): string
  applies(update: Update): boolean
}

export function findingsOf(
  head: PushHead,
  examination: Examination,
  { digest, bytes }: { digest: string; bytes: number },
): PushFindings {
  const { updates, advertisement, commits, fetchedCommits, hasUnreadCommits } = examination
  const perRef = concernsAboutRefs(examination)
  const concerns = [
    ...perRef.map(({ applies, sentence }) => {
      const names = updates.filter(applies).map(({ ref }) => shortName(ref))
      return names.length > 0 && sentence(someOf(names))
    }),
    !advertisement?.defaultBranch && 'The server did not say which branch is its default.',
    hasUnreadCommits && 'It builds on commits that Drawbridge could neither read nor find on the server.',
    head.options.length > 0 &&
      'Its options can make the server do more, such as merge or make the repository public.',
    head.hasCertificate && 'It carries a signed certificate, which can hold options for the server.',
  ].filter((sentence) => sentence !== false)

  const refItems = updates.map((update): ListItem => {
    const warnings = perRef.filter(({ applies }) => applies(update)).map(({ warning }) => warning)
    return { text: describeUpdate(update), ...(warnings.length > 0 && { warning: warnings.join(' ') }) }
  })
  const lists = [
    {
      label: 'Branches and tags',
      items: refItems.toSorted((a, b) => Number(!a.warning) - Number(!b.warning)),
    },
    commitList('Commits', commits),
    commitList('Commits from other branches on the server', fetchedCommits),
    {
      label: 'Options',
      items: head.options.map((option) => ({ text: cut(asUtf8(option), MOST_OPTION_LENGTH) })),
    },
  ]
  const contents = {
    bytes,
    updateCount: updates.length,
    commitCount: commits.length,
    updates: updates.slice(0, MOST_RECORDED_ITEMS).map((update) => ({ ...update, ref: asUtf8(update.ref) })),
    commits: latestOf(commits).map(({ id, subject }) => ({ id, subject })),
  }
  return { digest, concerns, lists: lists.filter(({ items }) => items.length > 0), contents }
}

function latestOf(commits: Examination['commits']): { id: string; subject: string; author: string }[] {
  return commits.slice(0, MOST_SHOWN_COMMITS).map(([id, commit]) => {
    const { subject, author } = describeCommit(commit)
    return { id, subject: cut(subject, MOST_SUBJECT_LENGTH), author: cut(author, MOST_AUTHOR_LENGTH) }
  })
}

function commitList(label: string, commits: Examination['commits']): { label: string; items: ListItem[] } {
  const items = latestOf(commits).map(({ id, subject, author }) => ({
    text: `${shortId(id)} ${subject} (${author})`,
  }))
  const isShortened = commits.length > items.length
  return {
    label: isShortened ? `${label}, the latest of ${commits.length.toLocaleString('en')}` : label,
    items,
  }
}

function concernsAboutRefs({ advertisement }: Examination): Concern[] {
  const takenNames = new Set([...(advertisement?.refs.keys() ?? [])].map(comparableName))
  const has = (wanted: PushEffect) => (update: Update) => update.effect === wanted
  return [
    {
      applies: has('forces'),
      warning: 'Forced.',
      sentence: (refs) => `It forces ${refs}, which drops commits that the server has there.`,
    },
    {
      applies: has('may-force'),
      warning: 'May be forced.',
      sentence: (refs) => `It may force ${refs}: Drawbridge could not show that it only adds commits.`,
    },
    {
      applies: has('stale'),
      warning: 'Differs on the server.',
      sentence: (refs) => `On the server, ${refs} is not what this push expects, so commits may be dropped.`,
    },
    { applies: has('deletes'), warning: 'Deleted.', sentence: (refs) => `It deletes ${refs}.` },
    {
      applies: ({ ref, effect }) => effect === 'moves' && ref.startsWith('refs/tags/'),
      warning: 'An existing tag.',
      sentence: (refs) => `It changes the existing tag ${refs}.`,
    },
    {
      applies: ({ ref }) => ref === advertisement?.defaultBranch,
      warning: 'The default branch.',
      sentence: (refs) => `It changes the default branch, ${refs}.`,
    },
    {
      // These can replace objects, open reviews or hold a server's settings.
      applies: ({ ref }) => !/^refs\/(heads|tags)\//.test(ref),
      warning: 'Neither a branch nor a tag.',
      sentence: (refs) => `It changes ${refs}, which is neither a branch nor a tag.`,
    },
    {
      // Git prefers a tag to a branch of the same name, and some servers' disks ignore letter case.
      applies: ({ ref, effect }) =>
        effect === 'creates' &&
        (takenNames.has(comparableName(ref)) ||
          /^(head$|(refs|heads|tags)\/|[0-9a-f]{40,}$)/.test(comparableName(ref))) &&
        shortName(ref) !== asUtf8(ref),
      warning: 'A misleading name.',
      sentence: (refs) => `It creates ${refs}, which git could take for another branch, tag or commit.`,
    },
  ]
}

function describeUpdate({ ref, oldId, newId }: Update): string {
  const kind = ref.startsWith('refs/heads/') ? 'branch ' : ref.startsWith('refs/tags/') ? 'tag ' : ''
  const name = `${kind}${shortName(ref)}`
  if (isZero(newId)) return `${name}: deleted, was ${shortId(oldId)}`
  return isZero(oldId)
    ? `${name}: new, at ${shortId(newId)}`
    : `${name}: ${shortId(oldId)} → ${shortId(newId)}`
}

function shortName(ref: string): string {
  return asUtf8(ref.replace(/^refs\/(heads|tags)\//, ''))
}

function comparableName(ref: string): string {
  return shortName(ref).normalize().toLowerCase()
}

function shortId(id: string): string {
  return id.slice(0, SHORT_ID_LENGTH)
}

function someOf(names: readonly string[]): string {
  const more = names.length - MOST_NAMED_REFS
  return new Intl.ListFormat('en').format([
    ...names.slice(0, MOST_NAMED_REFS),
    ...(more > 0 ? [`${more} more`] : []),
  ])
}

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text
}
