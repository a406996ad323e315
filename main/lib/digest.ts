import { createHash } from 'node:crypto'

/** The SHA-256 of a JSON value, whatever the order of its keys. */
export function digest(value: unknown): string {
  const sorted = (_key: string, item: unknown): unknown =>
    item !== null && typeof item === 'object' && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item
  return createHash('sha256').update(JSON.stringify(value, sorted)).digest('hex')
}
