// Whom a project's changes belong to. The kernel does not name a file's writer, so this goes by who could write.
import { relative } from 'node:path'
import type { Attribution } from '../../../preload/contract/timeline.ts'
import { isInside } from '../../core/host/paths.ts'
import type { Writer } from '../../core/processes/writers.ts'
import type { Situation } from './recorder.ts'

/** The surest first. */
const KINDS: readonly Writer['kind'][] = ['edit', 'command', 'server', 'run', 'job']

const USER: Attribution = { author: 'user', basis: 'idle', who: '', group: 'user', title: 'Your changes' }
export const GAP: Attribution = {
  author: 'unknown',
  basis: 'gap',
  who: '',
  group: 'gap',
  title: 'Changes that were not followed',
}

/** The name is noted at the start, since a client may be unpaired before its step is recorded. */
export interface NamedWriter extends Writer {
  name: string
  /** Tells one run of a command from the next. */
  id?: string
}

/** @param writers Of those of one kind, the first is taken for the author. */
export function authorsAmong(writers: readonly NamedWriter[], folder: string): Situation['authors'] {
  const authors: Situation['authors'] = []
  for (const writer of writers.toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))) {
    const command = writer.kind === 'command' ? writer.id : undefined
    const attribution = { ...attributionOf(writer, writers), command }
    if (writer.paths?.some((path) => isInside(folder, path)) ?? true) return [...authors, attribution]
    const inside = writer.paths?.filter((path) => isInside(path, folder))
    authors.push({ ...attribution, paths: inside?.map((path) => relative(folder, path)) })
  }
  return [...authors, USER]
}

function attributionOf({ owner, kind, name, title }: NamedWriter, all: readonly NamedWriter[]): Attribution {
  const rivals = all.filter((other) => other.kind === 'command' && other.owner !== owner)
  if (kind === 'command' && rivals.length > 0) {
    const who = [...new Set([name, ...rivals.map((rival) => rival.name)])].sort().join(' and ')
    return { author: 'unknown', basis: 'several', who, group: `several ${who}`, title }
  }
  const author = kind === 'edit' || kind === 'command' ? 'client' : 'unknown'
  return { author, basis: kind, who: name, group: `${author} ${owner}`, title }
}
