// Reads the sign-ins that other programs keep in their own files. Each reader takes a file's text.
import { unescape as decode } from 'node:querystring'
import { parse as parseIni } from 'ini'
import { parse as parseToml } from 'smol-toml'
import { z } from 'zod'
import type { Credential } from '../../model/credential.ts'
import { hostOfAddress } from '../../model/host-pattern.ts'

export interface SignIn extends Credential {
  /** Absent where `from` gives it. */
  value?: string
}

const CRATES_IO = 'https://crates.io'
/** The shell is interactive, since most people export a token in .bashrc or .zshrc. Its greetings are left out. */
const PRINT_VARIABLE = 'TERM=dumb "$0" -i -l -c "echo; /usr/bin/env" | sed -n "s/^$1=//p"'
const registrySchema = z.object({ token: z.string().optional(), index: z.string().optional() })
const cargoSchema = z.object({
  registry: registrySchema.default({}),
  registries: z.record(z.string(), registrySchema).default({}),
})

function linesOf(text: string): string[] {
  return text
    .replace(/^\uFEFF/, '')
    .split(/\r\n|\r|\n/)
    .filter((line) => !/^\s*[#;]/.test(line))
}

function at(address: string, rest: Omit<SignIn, 'hosts'>): SignIn[] {
  const host = hostOfAddress(address)
  return host ? [{ hosts: [host], ...rest }] : []
}

/** gh's hosts.yml, whose top-level keys are its hosts. The token is asked of gh, which may keep it in the keychain. */
export function signInsOfGh(text: string): SignIn[] {
  return linesOf(text).flatMap((line): SignIn[] => {
    const name = /^["']?([\w.-]+(?::\d+)?)["']?\s*:(\s|$)/.exec(line)?.[1]
    if (!name) return []
    const from = { command: ['gh', 'auth', 'token', '--hostname', name] }
    const isCloud = name === 'github.com' || name.endsWith('.ghe.com')
    if (isCloud) return [{ hosts: [name, `api.${name}`, `uploads.${name}`], env: 'GH_TOKEN', from }]
    return [{ hosts: [name], env: 'GH_ENTERPRISE_TOKEN', from }]
  })
}

/** @param shell Its profile has the variable that a line such as `_authToken=${NPM_TOKEN}` names. */
export function signInsOfNpm(text: string, shell: string): SignIn[] {
  const settings = parseIni(linesOf(text).join('\n'))
  const read = (key: string): string => (typeof settings[key] === 'string' ? settings[key].trim() : '')
  const decoded = (key: string): string => Buffer.from(read(key), 'base64').toString()
  const scopes = Object.keys(settings).flatMap(
    (key) => /^(\/\/.+):_(authToken|auth|password)$/.exec(key)?.[1] ?? [],
  )
  return [...new Set(scopes)].flatMap((scope) => {
    const address = `https:${scope}`
    const token = read(`${scope}:_authToken`)
    const env = /^\$\{(\w+)\??\}$/.exec(token)?.[1]
    if (env) return at(address, { env, from: { command: ['sh', '-c', PRINT_VARIABLE, shell, env] } })
    if (token) return at(address, { value: token })
    if ([`${scope}:_auth`, `${scope}:_password`].some((key) => read(key).includes('${'))) return []
    const pair = decoded(`${scope}:_auth`) || `${read(`${scope}:username`)}:${decoded(`${scope}:_password`)}`
    const [, username, value] = /^([^:]+):(.+)$/.exec(pair) ?? []
    return value ? at(address, { username, value }) : []
  })
}

/** The addresses with a password in pip.conf. A token in the user's place would end up in settings.json, and is left. */
export function signInsOfPip(text: string): SignIn[] {
  const addresses = linesOf(text).flatMap((line) =>
    /^\s*proxy\b/i.test(line) ? [] : (line.match(/https?:\/\/\S+/gi) ?? []),
  )
  return addresses.flatMap((address) => {
    const { username = '', password = '' } = URL.parse(address) ?? {}
    if (!password || password === 'x-oauth-basic') return []
    return at(address, { username: decode(username) || undefined, value: decode(password) })
  })
}

/** Throws if either file is not TOML. */
export function signInsOfCargo(credentials: string, config: string): SignIn[] {
  const read = (text: string): z.infer<typeof cargoSchema> =>
    cargoSchema.parse(parseToml(text.replace(/^\uFEFF/, '')))
  const [tokens, { registries }] = [read(credentials), read(config)]
  const others = Object.entries(tokens.registries).flatMap(([name, { token }]) => {
    const index = registries[name]?.index?.replace(/^sparse\+/, '')
    const env = `CARGO_REGISTRIES_${name.toUpperCase().replaceAll('-', '_')}_TOKEN`
    return token && index?.startsWith('http') ? at(index, { env, value: token }) : []
  })
  const value = tokens.registry.token
  return [...(value ? at(CRATES_IO, { env: 'CARGO_REGISTRY_TOKEN', value }) : []), ...others]
}
