import { randomUUID } from 'node:crypto'

/** A short name such as `job_3f9a1c07be`. It is a handle, never a credential. */
export function newId(prefix: string): string {
  return `${prefix}_${randomUUID().replace('-', '').slice(0, 10)}`
}
