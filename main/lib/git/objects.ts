// Commits and tags, as far as their ancestry and a one-line description need.

export type ObjectFormat = 'sha1' | 'sha256'
export const ID_BYTES: Record<ObjectFormat, number> = { sha1: 20, sha256: 32 }

export interface GitObject {
  type: 'commit' | 'tag'
  content: Buffer
}

/** By the id that was computed from each object's content. */
export type GitObjects = ReadonlyMap<string, GitObject>

export function formatIn(capabilities: readonly string[]): ObjectFormat {
  return capabilities.includes('object-format=sha256') ? 'sha256' : 'sha1'
}

export function isZero(id: string): boolean {
  return /^0+$/.test(id)
}

/**
 * A commit's parents, or the object that a tag names. Git counts only the parent lines that directly follow
 * the tree, so a line further down must not count here either.
 */
export function linksOf({ type, content }: GitObject, format: ObjectFormat): string[] {
  const id = `[0-9a-f]{${ID_BYTES[format] * 2}}`
  const start = type === 'tag' ? `^(object ${id}\n)` : `^tree ${id}\n((?:parent ${id}\n)*)`
  const lines = new RegExp(start).exec(content.toString('latin1'))?.[1] ?? ''
  return lines.match(new RegExp(id, 'g')) ?? []
}

export function describeCommit({ content }: GitObject): { subject: string; author: string } {
  const text = content.toString()
  const headEnd = text.includes('\n\n') ? text.indexOf('\n\n') : text.length
  const authorLine = text
    .slice(0, headEnd)
    .split('\n')
    .find((line) => line.startsWith('author '))
  const [author = ''] = authorLine?.slice('author '.length).split('<', 1) ?? []
  const [subject = ''] = text.slice(headEnd).trimStart().split('\n', 1)
  return { subject, author: author.trim() }
}
