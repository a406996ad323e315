// OAuth's errors, parameters and JSON answers.
import type { PlainResponse } from '../../../model/bridge.ts'

export const PATHS = {
  authorize: '/authorize',
  status: '/authorize/status',
  token: '/token',
  register: '/register',
  revoke: '/revoke',
} as const

const STATUS_BY_CODE: Record<string, number> = { invalid_client: 401, temporarily_unavailable: 503 }

/** An error in the protocol's own terms, for the client that asked. */
export class OAuthError extends Error {
  readonly code: string
  readonly status: number

  constructor(code: string, description: string) {
    super(description)
    this.code = code
    this.status = STATUS_BY_CODE[code] ?? 400
  }

  /** The protocol allows a description only printable ASCII, without quotes and backslashes. */
  get fields(): Record<string, string> {
    return { error: this.code, error_description: this.message.replace(/[^ -~]|["\\]/g, "'") }
  }
}

export function json(status: number, value: unknown, headers: Record<string, string> = {}): PlainResponse {
  return { status, headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(value) }
}

/** An empty parameter counts as absent, and a repeated one is an error. */
export function optional(parameters: URLSearchParams, name: string): string | undefined {
  const values = new Set(parameters.getAll(name).filter(Boolean))
  if (values.size > 1) throw new OAuthError('invalid_request', `${name} is given more than once.`)
  return [...values][0]
}

export function required(parameters: URLSearchParams, name: string): string {
  const value = optional(parameters, name)
  if (value === undefined) throw new OAuthError('invalid_request', `${name} is missing.`)
  return value
}

/** Clients name the server by its endpoint or by its origin, with or without a last slash. */
export function assertResource(parameters: URLSearchParams, resource: string): void {
  const named = optional(parameters, 'resource')
  if (named === undefined) return
  const normal = URL.parse(named)?.href.replace(/\/$/, '')
  if (normal !== resource && `${normal}/mcp` !== resource)
    throw new OAuthError('invalid_target', `The resource must be ${resource}.`)
}
