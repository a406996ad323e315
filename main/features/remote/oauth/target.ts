// What the user is told about a redirect target and a client's name.
import { domainToUnicode } from 'node:url'
import { distance } from 'fastest-levenshtein'
import type { Target } from '../../../../preload/contract/remote.ts'
import { plainText } from '../../../../preload/visible-text.ts'
import { isLoopback, isWeb, matchesRedirect } from './redirects.ts'

const KNOWN_TARGETS: readonly (readonly [owner: string, target: RegExp])[] = [
  ['ChatGPT', /^https:\/\/chatgpt\.com\/(connector_platform_oauth_redirect|connector\/oauth\/[\w-]+)$/],
  ['Claude', /^https:\/\/claude\.(ai|com)\/api\/mcp\/auth_callback$/],
  ['VS Code', /^https:\/\/(insiders\.)?vscode\.dev\/redirect$/],
  ['Cursor', /^cursor:\/\/anysphere\.cursor-mcp\/oauth\/callback$/],
]
const LATIN_LOOKING = /[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Cherokee}]/u
export const KNOWN_HOSTS = ['chatgpt.com', 'claude.ai', 'claude.com', 'vscode.dev', 'insiders.vscode.dev']

export function judgeTarget(redirectUri: string, allowlisted: readonly string[]): Target {
  const url = new URL(redirectUri)
  const uri = url.href
  const host = isWeb(url) ? url.host : `${url.protocol}${url.host && `//${url.host}`}`
  const disguises = [
    ...foreignLetters('The host', domainToUnicode(url.hostname)),
    ...KNOWN_HOSTS.filter((known) => resembles(url.hostname, known)).map(
      (known) => `The host resembles ${known}, but is not that host.`,
    ),
  ]
  const judged = (standing: Target['standing'], verdict: string, warning: string | null = null): Target => ({
    uri,
    host,
    standing,
    verdict,
    warning,
    disguises,
  })

  const owner = KNOWN_TARGETS.find(([, target]) => target.test(uri))?.[0]
  if (owner) return judged('known', `A known client’s: ${owner}`)
  if (allowlisted.some((entry) => matchesRedirect(URL.parse(entry)?.href ?? entry, uri)))
    return judged('allowlisted', 'On your allowlist')
  if (isLoopback(url))
    return judged(
      'local',
      'On this machine',
      'Any program on the machine where the sign-in page is open can listen there, under any name.',
    )
  return judged(
    'unknown',
    'Unknown',
    `Drawbridge does not know this target. Whoever controls ${host} gets the access.`,
  )
}

/** A name wholly in another script is ordinary. One that mixes scripts may be passing for another. */
export function nameWarnings(name: string): string[] {
  const isMixed = (word: string): boolean => /[a-z]/i.test(word) && LATIN_LOOKING.test(word)
  return name.split(/\s+/).some(isMixed) ? foreignLetters('The name', name) : []
}

function resembles(hostname: string, known: string): boolean {
  const read = domainToUnicode(hostname)
  return !KNOWN_HOSTS.includes(read) && (read.includes(known) || distance(read, known) <= 2)
}

function foreignLetters(what: string, text: string): string[] {
  const letters = [...new Set(text.match(/[^\p{ASCII}\p{Cf}]/gu))].slice(0, 8)
  if (letters.length === 0) return []
  const named = letters.map((letter) => {
    const code = (letter.codePointAt(0) as number).toString(16).toUpperCase().padStart(4, '0')
    return `${plainText(letter)} (U+${code})`
  })
  return [
    `${what} reads “${plainText(text, 80)}”, with characters that may be look-alikes: ${named.join(', ')}.`,
  ]
}
