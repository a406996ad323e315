// One server's entry in any of the config files, reduced to the one shape that the rest reads.
import { z } from 'zod'
import type { Variables } from '../../../core/programs/files.ts'
import { Failure } from '../../../model/failure.ts'
import { parseHostPattern, spellPattern } from '../../../model/host-pattern.ts'
import type { Translate } from './variables.ts'

const START_TIMEOUT_MS = 60_000
const LONGEST_DECLARATION = 128 * 1024

export interface StdioDeclaration {
  transport: 'stdio'
  command: string
  args: string[]
  cwd: string | null
  env: Variables
  envFile: string | null
  confined: boolean
  network: boolean
  /** The patterns of the only hosts that it may reach. Without them, a server that has the network reaches all. */
  hosts?: string[]
  /** The allowed folders that a user's server is narrowed to. Null for all of them. */
  folders: string[] | null
  startTimeoutMs: number
  /** How long it may go unused before it is stopped. With 0, it never is. */
  idleTimeoutMs?: number
}

/** Without any of these, Drawbridge registers itself with the server. */
export interface OAuthOptions {
  clientId?: string
  clientSecret?: string
  clientMetadataUrl?: string
  callbackPort?: number
  scope?: string
}

export interface HttpDeclaration {
  transport: 'http'
  url: string
  headers: Variables
  /** It speaks the old SSE transport. */
  isSse?: true
  /** False if Drawbridge must not sign in to it. */
  oauth?: OAuthOptions | false
  startTimeoutMs: number
  idleTimeoutMs?: number
}

export type Declaration = StdioDeclaration | HttpDeclaration

export interface Origin {
  /** Stays the same when the declaration changes. It also owns the server's processes. */
  id: string
  name: string
  /** The allowed folder's real path. Null for the user's own settings.json. */
  workspace: string | null
  file: string
}

export type Declared = Origin & { kind: 'declared'; declaration: Declaration }
/** A file that cannot be read at all is one broken entry, under the file's name. */
export type Entry = Declared | (Origin & { kind: 'broken' | 'skipped'; cause: string })

const text = z.string('must be text').refine((value) => !value.includes('\0'), 'holds a NUL character')
const scalar = z.union([text, z.number(), z.boolean()], 'must be text').transform(String)
const words = z.array(scalar, 'must be a list, such as ["--port", "80"]').max(1000, 'has over 1,000 items')
const flag = z.boolean('must be true or false, without quotes').nullish()
const named = (pattern: RegExp): z.ZodType<Variables | null | undefined> =>
  z
    .record(z.string().regex(pattern), scalar.nullable(), 'must map valid names to values')
    .transform(
      (all) => Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null)) as Variables,
    )
    .nullish()

const oauthSchema = z.object({
  clientId: text.optional(),
  clientSecret: text.optional(),
  clientMetadataUrl: text.optional(),
  callbackPort: z.int('must be a port from 1024 to 65535').min(1024).max(65_535).optional(),
  scope: text.optional(),
})

const entrySchema = z.object(
  {
    type: text.nullish(),
    transport: text.nullish(),
    command: z.union([text, words], 'must be text, or a list of words').nullish(),
    args: words.nullish(),
    cwd: text.nullish(),
    env: named(/^[^=\0]+$/),
    environment: named(/^[^=\0]+$/),
    envFile: text.nullish(),
    url: text.nullish(),
    headers: named(/^[\w!#$%&'*+.^`|~-]+$/),
    enabled: flag,
    disabled: flag,
    confined: flag,
    network: z
      .union([z.boolean(), z.array(text)], 'must be true or false, without quotes, or a list of hosts')
      .nullish(),
    folders: z.array(text, 'must be a list of paths').nullish(),
    startTimeoutMs: z.int('must be a whole number from 100 to 600000').min(100).max(600_000).nullish(),
    idleTimeoutMs: z.int('must be a whole number from 0 to 86400000').min(0).max(86_400_000).nullish(),
    oauth: z
      .union(
        [z.boolean(), oauthSchema],
        'must be false, or settings such as {"clientId": "…", "callbackPort": 8123}',
      )
      .nullish(),
  },
  'must be an object with "command" or "url"',
)

/**
 * Null for an entry that is turned off. Throws a Failure that names the faulty key.
 * @param translate Rewrites the file's own way to name variables.
 */
export function readDeclaration(raw: unknown, translate: Translate): Declaration | null {
  const { data: entry, error } = entrySchema.safeParse(raw)
  if (!entry) {
    const path = error.issues[0]?.path.join('.')
    throw broken(`${path ? `"${path}"` : 'The entry'} ${error.issues[0]?.message}.`)
  }
  if (entry.enabled === false || entry.disabled === true) return null
  if (JSON.stringify(entry).length > LONGEST_DECLARATION) throw broken('The entry is larger than 128 KB.')
  const values = (variables: Variables): Variables =>
    Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, translate(value)]))
  const startTimeoutMs = entry.startTimeoutMs ?? START_TIMEOUT_MS
  const idle = typeof entry.idleTimeoutMs === 'number' && { idleTimeoutMs: entry.idleTimeoutMs }

  const transport = transportOf(entry)
  const isHttp = transport !== 'stdio'
  const hosts = Array.isArray(entry.network) ? readHosts(entry.network) : null
  if ((hosts || entry.network === false) && (isHttp || entry.confined === false))
    throw broken(
      `${hosts ? 'A list of hosts' : '"network": false'} needs a sandbox, so it cannot go with ${isHttp ? '"url"' : '"confined": false'}.`,
    )

  if (isHttp) {
    if (!entry.url) throw broken('"url" is missing.')
    return {
      transport: 'http',
      url: translate(entry.url.trim()),
      headers: values(entry.headers ?? {}),
      ...(transport === 'sse' && { isSse: true }),
      ...(entry.oauth === false && { oauth: false }),
      ...(entry.oauth && entry.oauth !== true && { oauth: mapOAuthTexts(entry.oauth, translate) }),
      startTimeoutMs,
      ...idle,
    }
  }
  const [program, ...leading] = [entry.command ?? []].flat()
  const command = program && translate(program)
  if (!command?.trim()) throw broken('It has neither a "command" nor a "url".')
  return {
    transport: 'stdio',
    command: command.trim(),
    args: [...leading, ...(entry.args ?? [])].map((word) => translate(word, 'argument')),
    cwd: entry.cwd ? translate(entry.cwd) : null,
    env: values({ ...entry.environment, ...entry.env }),
    envFile: entry.envFile ? translate(entry.envFile) : null,
    confined: entry.confined ?? true,
    network: entry.network !== false && hosts?.length !== 0,
    ...(hosts?.length && { hosts }),
    folders: entry.folders ?? null,
    startTimeoutMs,
    ...idle,
  }
}

/** Changes the two options that may hold variables and secrets. */
export function mapOAuthTexts(oauth: OAuthOptions, change: (text: string) => string): OAuthOptions {
  const { clientId, clientSecret } = oauth
  return {
    ...oauth,
    ...(clientId && { clientId: change(clientId) }),
    ...(clientSecret && { clientSecret: change(clientSecret) }),
  }
}

function readHosts(typed: readonly string[]): string[] {
  const patterns = typed.map((each) => {
    const pattern = parseHostPattern(each)
    if ('problem' in pattern) throw broken(`"network" has ${JSON.stringify(each)}. ${pattern.problem}`)
    return spellPattern(pattern)
  })
  return [...new Set(patterns)].sort()
}

function transportOf({
  type,
  transport,
  command,
  url,
}: z.infer<typeof entrySchema>): 'stdio' | 'http' | 'sse' {
  const given = (type ?? transport)?.trim().toLowerCase()
  if (!given && command && url) throw broken('It has both a "command" and a "url". Keep one, or set "type".')
  if (!given) return url ? 'http' : 'stdio'
  if (given === 'stdio' || given === 'local') return 'stdio'
  if (/^(remote|(streamable[-_]?)?http)$/.test(given)) return 'http'
  if (given === 'sse') return 'sse'
  throw broken(`The transport "${given}" is not supported. Use "stdio", "http" or "sse".`)
}

export function broken(cause: string): Failure {
  return new Failure('invalid_input', cause)
}
