// How authors, and the grounds for naming them, read on the page.
import type { ReactNode } from 'react'
import type { Attribution, Basis, Status } from '../../preload/contract/timeline.ts'
import { Badge, type Tone } from '../components/badge.tsx'

const STATUSES: Record<Status, { label: string; tone: Tone }> = {
  added: { label: 'Added', tone: 'success' },
  changed: { label: 'Changed', tone: 'info' },
  deleted: { label: 'Deleted', tone: 'warning' },
  moved: { label: 'Moved', tone: 'info' },
}

export function StatusBadge({ status }: { status: Status }): ReactNode {
  return <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>
}

export const GROUNDS: Record<Basis, string> = {
  edit: 'Known: a file tool wrote it.',
  command: 'Inferred: it changed while the client’s command ran.',
  server: 'It changed while a child server’s tool ran, so it may be the server’s or yours.',
  job: 'It changed while only a job or a terminal was alive, so it may be the client’s or yours.',
  run: 'It changed while the run was alive, so it may be the run’s or yours.',
  several: 'It changed while commands of several clients ran.',
  gap: 'Drawbridge was not following the folder at the time, and a client could write there.',
  idle: 'Inferred: no client could write there at the time.',
  undo: 'Drawbridge did it, on your order.',
}

export function authorOf(
  { author, who }: Pick<Attribution, 'author' | 'who'>,
  bases: readonly Basis[],
): string {
  if (bases.includes('undo')) return 'Your undo'
  if (author !== 'unknown') return author === 'user' ? 'You' : who
  if (!who || bases.includes('gap')) return 'Unknown author'
  return bases.includes('run') ? `Unknown author, during the run of ${who}` : `Unknown author, perhaps ${who}`
}
