// The user's sign-in for one agent: which keys there are, where each may go, and what a run holds in their place.
import type { LentCredentials } from '../../../core/clients/lent-credentials.ts'
import type { Variables } from '../../../core/processes/environment.ts'
import { digest } from '../../../lib/digest.ts'
import type { ProfileKey, SettingsFile } from '../../../model/agent-profile.ts'
import type { AgentNeeds } from '../../../model/covered-agent.ts'
import { asLocalhost, spellPattern } from '../../../model/host-pattern.ts'
import { type Document, mapTexts, textAt, valueAt, withOnly, withValue } from '../documents.ts'
import type { Found, UserFiles } from '../user-files.ts'
import type { Renewals } from './renewals.ts'
import { isSecretAt, PLACEHOLDER, UNSIGNED } from './secrets.ts'

/** So that the agent never tries to renew a placeholder. */
const NEVER = Date.UTC(2200, 0)

interface Endpoint {
  /** A pattern. */
  host: string
  /** Set if it is on this machine. */
  port?: number
  /** The proxy sends no value in clear off this machine. */
  isInClear: boolean
}

interface Key extends Found {
  declared: ProfileKey
  label: string
  hosts: string[]
  writes: string[]
  /** Null if the broker cannot carry it, so that the run gets the value. */
  placeholder: string | null
}

export class SignIn {
  readonly #files: UserFiles
  readonly #keys: Key[]
  readonly #endpoints: Endpoint[]

  constructor(files: UserFiles) {
    this.#files = files
    const { keys } = files.profile
    this.#endpoints = keys.flatMap(({ baseUrl }) =>
      baseUrl.flatMap((place) => files.find(place)).flatMap(endpointOf),
    )
    this.#keys = keys.flatMap((declared) =>
      declared.from.flatMap((place) => files.find(place)).map((found) => this.#describe(declared, found)),
    )
  }

  get ports(): number[] {
    return [...new Set(this.#endpoints.flatMap(({ port }) => port ?? []))]
  }

  /** Those of its models that no loan opens. */
  get hosts(): string[] {
    const lent = this.#keys.flatMap(({ placeholder, hosts }) => (placeholder ? hosts : []))
    const wanted = [
      ...this.#endpoints.flatMap(({ host, port }) => (port ? [] : host)),
      ...this.#keys.flatMap(({ hosts }) => hosts.filter((host) => !host.startsWith('localhost'))),
    ]
    return [...new Set(wanted)].filter((host) => !lent.includes(host))
  }

  get credentials(): AgentNeeds['credentials'] {
    const all = this.#keys
      .filter(({ hosts }) => hosts.length > 0)
      .map(({ label, hosts, placeholder }) => ({ label, hosts, isReadable: !placeholder }))
    return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()]
  }

  /** The variables in which the agent looks for its keys. */
  get variables(): Variables {
    const entries = this.#keys.flatMap(({ source, placeholder, text, hosts }) =>
      'variable' in source && hosts.length > 0 ? [[source.variable, placeholder ?? text]] : [],
    )
    return Object.fromEntries(entries)
  }

  /** The variables of `env` that hold one of the keys, each with its placeholder. */
  covering(env: Variables): Variables {
    const entries = Object.entries(env).map(([name, text]) => [name, this.#placeholderFor(text, [name])])
    return Object.fromEntries(entries.filter(([, placeholder]) => placeholder))
  }

  /** One of the user's files as a run gets it. Null if there is none. */
  shown({ file, keep, drop }: SettingsFile): Document | null {
    const files = this.#files
    const whole = files.document(file)
    if (!whole) return null
    const paths = keep?.map((pointer) => files.keysOf(pointer))
    let document = paths ? withOnly(whole, paths) : whole
    for (const pointer of drop) document = withValue(document, files.keysOf(pointer), undefined)
    for (const { source, placeholder, declared } of this.#keys) {
      if (!placeholder || !('file' in source) || source.file !== file) continue
      const { refreshToken, expiresAt, idToken, renewedAt } = declared.oauth ?? {}
      const replacements = [
        [source.path, placeholder],
        [refreshToken?.split('/'), PLACEHOLDER],
        [expiresAt?.split('/'), NEVER],
        [renewedAt?.split('/'), new Date(NEVER).toISOString()],
        // The agent reads the account from it. Without its signature it opens nothing.
        [idToken?.split('/'), textAt(whole, idToken ?? '')?.replace(/[^.]*$/, UNSIGNED)],
      ] as const
      for (const [path, value] of replacements)
        if (path && valueAt(document, path) !== undefined) document = withValue(document, path, value)
    }
    return this.withPlaceholders(document)
  }

  /** Replaces the keys wherever else a document repeats them. */
  withPlaceholders(document: Document): Document {
    return mapTexts(document, (text, path) => this.#placeholderFor(text, path) ?? text)
  }

  /** Gives the way to end the loans. */
  lend(owner: string, loans: LentCredentials, renewals: Renewals, executable: string): () => void {
    const ends = this.#keys.flatMap(({ declared, placeholder, hosts, writes, source, text }) => {
      if (!placeholder) return []
      const { oauth, headers } = declared
      const file = 'file' in source && this.#files.pathOf(source.file)
      const token = oauth && file && renewals.token({ file, path: source.path, oauth, executable })
      return headers.map((header, index) =>
        loans.lend({
          owner,
          name: [placeholder.slice(PLACEHOLDER.length + 1), ...(index > 0 ? [index] : [])].join('.'),
          credential: { hosts, header, allow: 'write', writes },
          placeholder,
          ...(token || { value: () => text.trim() }),
        }),
      )
    })
    return () => {
      for (const end of ends) end()
      renewals.saveAgain()
    }
  }

  #placeholderFor(text: string, path: readonly string[]): string | undefined {
    // A short key, such as "ollama", can also be an ordinary word.
    if (text.length < 16 && !isSecretAt(path)) return undefined
    const key = this.#keys.find(({ text: value, placeholder }) => placeholder && text.includes(value))
    const isWhole = key && (key.text.length >= 16 || [key.text, `Bearer ${key.text}`].includes(text))
    return isWhole && !text.startsWith(PLACEHOLDER)
      ? text.replaceAll(key.text, key.placeholder ?? '')
      : undefined
  }

  #describe(declared: ProfileKey, found: Found): Key {
    const { provider } = found
    const [other] = declared.baseUrl
      .flatMap((place) => this.#files.find(place))
      .filter((url) => url.provider === provider)
      .flatMap(endpointOf)
    const known =
      provider !== undefined && Object.hasOwn(declared.providers, provider) && declared.providers[provider]
    const hosts = other ? [other.host] : known || declared.hosts
    // It is the same at each start, because an agent may remember that the user has agreed to a key.
    const name = `${this.#files.profile.name.slice(0, 30)}-${digest([found.source, hosts]).replace(/\W/g, '').slice(0, 8)}`
    return {
      ...found,
      declared,
      label: declared.label.replace('*', provider ?? ''),
      hosts,
      // A gateway has paths of its own.
      writes: other && !declared.hosts.includes(other.host) ? ['POST /**'] : declared.writes,
      placeholder: hosts.length > 0 && !other?.isInClear ? `${PLACEHOLDER}-${name}` : null,
    }
  }
}

function endpointOf({ text }: Found): Endpoint[] {
  const url = URL.parse(text)
  if (!url || !/^https?:$/.test(url.protocol)) return []
  const name = asLocalhost(url.hostname.replace(/^\[|\]$/g, '').replace(/^0\.0\.0\.0$/, 'localhost'))
  const port = Number(url.port) || (url.protocol === 'https:' ? 443 : 80)
  const isMachine = name === 'localhost'
  const host = spellPattern({ name, isWildcard: false, port: url.port || isMachine ? port : null })
  return [{ host, ...(isMachine && { port }), isInClear: url.protocol === 'http:' && !isMachine }]
}
