// Tells which texts in an agent's files look like secrets, so that a run's request can name those that it gets.
import { redact } from '../../../core/audit/redact.ts'
import { type Document, mapTexts } from '../documents.ts'

export const PLACEHOLDER = 'drawbridge-placeholder'
/** Takes the place of an ID token's signature. */
export const UNSIGNED = Buffer.from(PLACEHOLDER).toString('base64url')

const SECRET_NAME =
  /(^|[_-])key$|Key$|KEY$|(apikey|token|secret|password|authorization|headers)$|^(access|refresh)$/i
/** As in AWS_BEARER_TOKEN_BEDROCK. */
const SECRET_VARIABLE = /(^|_)(TOKEN|SECRET|PASSWORD|PASS|PAT)(_|$)(?!.*(FILE|PATH|URL|MS|LIMIT)$)/
/** Longer than a UUID, such as the id of an account. */
const LONG_WORD = /[\w+=-]{40}/

/**
 * The pointers of what looks like a secret, by its name or its shape, and is no placeholder.
 * @param isSignIn In a sign-in file every long word counts, since it may belong to a kind that no profile knows.
 */
export function readableSecrets(document: Document, isSignIn = false): string[] {
  const found: string[] = []
  mapTexts(document, (text, path) => {
    // Capitals alone are the name of a variable.
    const isHarmless = /^[A-Z_]*$/.test(text) || text.includes(PLACEHOLDER) || text.endsWith(UNSIGNED)
    const isSecret = isSecretAt(path) || redact(text, []) !== text || (isSignIn && LONG_WORD.test(text))
    if (isSecret && !isHarmless) found.push(path.join('.'))
    return text
  })
  return [...new Set(found)]
}

export function isSecretAt(path: readonly string[]): boolean {
  const name = path.at(-1) ?? ''
  return SECRET_NAME.test(name) || SECRET_VARIABLE.test(name) || /headers$/i.test(path.at(-2) ?? '')
}
