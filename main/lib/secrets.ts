import { createHmac, hash, randomBytes } from 'node:crypto'

/** 256 random bits. The prefix lets the audit log, and other secret scanners, recognise it. */
export function newSecret(prefix: string): string {
  return prefix + randomBytes(32).toString('base64url')
}

/** Secrets are random and long, so a fast hash protects them, and comparing hashes leaks nothing by its timing. */
export function hashOf(secret: string): string {
  return hash('sha256', secret, 'base64url')
}

/** Gives 256 bits, in base64url, that only the key's holder can compute. */
export type Derive = (purpose: string, text: string) => string

export function deriveWith(key: Buffer): Derive {
  return (purpose, text) => createHmac('sha256', key).update(`${purpose}\0${text}`).digest('base64url')
}
