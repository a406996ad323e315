// The one error type. Its code starts the text that a client reads.

export type FailureCode =
  | 'denied'
  | 'approval_pending'
  | 'disabled'
  | 'invalid_input'
  | 'not_found'
  | 'conflict'
  | 'too_large'
  | 'unavailable'

export class Failure extends Error {
  readonly code: FailureCode

  /** @param message Names the cause, then says what to do next. */
  constructor(code: FailureCode, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

const CODE_BY_ERRNO: Record<string, FailureCode> = {
  ENOENT: 'not_found',
  ENOTDIR: 'not_found',
  EACCES: 'denied',
  EPERM: 'denied',
  EROFS: 'denied',
  EEXIST: 'conflict',
  ENOTEMPTY: 'conflict',
  EISDIR: 'invalid_input',
  ELOOP: 'invalid_input',
  ENAMETOOLONG: 'invalid_input',
  EFBIG: 'too_large',
}

export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

export function toFailure(error: unknown): Failure {
  if (error instanceof Failure) return error
  return new Failure(CODE_BY_ERRNO[errnoOf(error) ?? ''] ?? 'unavailable', messageOf(error), { cause: error })
}
