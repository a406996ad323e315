// Finds a placeholder in a request's headers, and puts the value in its place.
import type { IncomingMessage } from 'node:http'
import type { CredentialMark } from '../../interception.ts'
import { HttpRefusal } from './refusal.ts'

export interface PlaceholderUse {
  name: string
  header: string
  /** The header's whole text, with the value. */
  fill(value: string): string
}

/**
 * The placeholder must be the header's whole text, follow a scheme such as `Bearer`, or be the user or the
 * password of Basic. In any other surroundings a host might quote a part of the value, which no mask would find.
 */
export function findPlaceholder(
  headers: IncomingMessage['headersDistinct'],
  marks: readonly CredentialMark[],
): PlaceholderUse | null {
  const uses = marks.flatMap(({ name, header, placeholder }) =>
    (headers[header] ?? []).flatMap((text) => {
      const fill = fillerOf(text, placeholder)
      return fill ? { name, header, fill } : []
    }),
  )
  const [use] = uses
  if (use && (uses.length > 1 || headers[use.header]?.length !== 1))
    throw new HttpRefusal(400, 'A request can use one credential, in one header that is sent once.')
  return use ?? null
}

function fillerOf(text: string, placeholder: string): PlaceholderUse['fill'] | null {
  const [, scheme = '', rest = ''] = /^([A-Za-z][\w-]{0,31} +)?(\S+)$/.exec(text) ?? []
  if (rest === placeholder) return (value) => scheme + value
  if (scheme.trim().toLowerCase() !== 'basic') return null
  const [, user, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(rest, 'base64').toString('latin1')) ?? []
  const basic = (pair: string): string => `Basic ${Buffer.from(pair, 'latin1').toString('base64')}`
  if (password === placeholder) return (value) => basic(`${user}:${value}`)
  return user === placeholder ? (value) => basic(`${value}:${password}`) : null
}
