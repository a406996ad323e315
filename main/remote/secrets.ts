import { hash, randomBytes } from 'node:crypto'

/** 256 random bits. The prefix lets the audit log, and other secret scanners, recognise it. */
export function newSecret(prefix: string): string {
  return prefix + randomBytes(32).toString('base64url')
}

/** Secrets are random and long, so a fast hash protects them, and comparing hashes leaks nothing by its timing. */
export function hashOf(secret: string): string {
  return hash('sha256', secret, 'base64url')
}
