// Between an entry of settings.json and the fields of the form that adds or edits it.
import type { ServerForm } from '../../../../preload/contract/servers.ts'
import { simpleCommands } from '../../../core/permissions/command-syntax.ts'
import type { Variables } from '../../../core/programs/files.ts'
import { digest } from '../../../lib/digest.ts'
import { broken, readDeclaration } from '../declarations/declaration.ts'
import { commandLine } from '../receipts/question.ts'

export type RawEntry = Record<string, unknown>

const STDIO_KEYS = [
  'command',
  'args',
  'cwd',
  'env',
  'environment',
  'envFile',
  'confined',
  'network',
  'folders',
]
const HTTP_KEYS = ['url', 'headers', 'oauth']

/** It takes a broken entry too, since that is the one that needs editing. */
export function formOf(name: string, raw: unknown): ServerForm {
  const { type, transport, command, args, url, headers, env, environment, confined, network } = Object(raw)
  const isHttp = Boolean(url) && !['stdio', 'local'].includes(type ?? transport)
  const variables = Object.entries(isHttp ? Object(headers) : { ...Object(environment), ...Object(env) })
  const line = ([key, value]: [string, unknown]): string => {
    const text = String(value)
    return `${key}${isHttp ? ': ' : '='}${/^[\s"']|\s$|[\r\n]/.test(text) ? JSON.stringify(text) : text}`
  }
  return {
    name,
    transport: isHttp ? 'http' : 'stdio',
    target: isHttp ? String(url).trim() : commandLine([command ?? [], args ?? []].flat().map(String)),
    variables: variables
      .filter(([, value]) => value !== null)
      .map(line)
      .join('\n'),
    confined: confined !== false,
    network:
      Array.isArray(network) && network.length > 0
        ? 'hosts'
        : network === false || Array.isArray(network)
          ? 'off'
          : 'open',
    hosts: Array.isArray(network) ? network.join('\n') : '',
    secrets: {},
    mayExposeSecrets: false,
    basis: digest(raw),
  }
}

/** What the form does not show, or the user has not touched, stays as it is in `before`. */
export function entryFrom(form: ServerForm, before?: unknown): RawEntry {
  const { name, transport, target } = form
  if (before === undefined && !/^[A-Za-z0-9][\w-]{0,19}$/.test(name))
    throw broken('A name has up to 20 letters, digits, hyphens and underscores.')
  const isHttp = transport === 'http'
  const shown = before === undefined ? null : formOf(name, before)
  const entry: RawEntry = typeof before === 'object' && !Array.isArray(before) ? { ...before } : {}
  const isNewKind = shown?.transport !== transport
  const isChanged = (...fields: (keyof ServerForm)[]): boolean =>
    isNewKind || fields.some((field) => shown[field] !== form[field])

  if (isNewKind) {
    for (const key of ['type', 'transport', ...(isHttp ? STDIO_KEYS : HTTP_KEYS)]) entry[key] = undefined
    if (isHttp) entry.type = 'http'
  }
  if (isChanged('target') && isHttp) {
    if (!/^https?:\/\/./.test(target)) throw broken('The address must start with http:// or https://.')
    entry.url = target
  } else if (!isHttp && (isChanged('target') || typeof entry.args === 'string')) {
    const [command, ...args] = wordsFrom(target)
    Object.assign(entry, { command, args })
  }
  if (isChanged('variables')) {
    const variables = variablesFrom(form.variables)
    entry.environment = undefined
    entry[isHttp ? 'headers' : 'env'] = Object.keys(variables).length > 0 ? variables : undefined
  }
  if (!isHttp && isChanged('confined', 'network', 'hosts')) {
    entry.confined = form.confined ? undefined : false
    entry.network = form.confined ? networkFrom(form) : undefined
  }
  const kept = Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined))
  readDeclaration(kept, String)
  return kept
}

function networkFrom({ network, hosts }: ServerForm): string[] | false | undefined {
  if (network !== 'hosts') return network === 'off' ? false : undefined
  const listed = hosts.split(/[\s,]+/).filter(Boolean)
  if (listed.length === 0) throw broken('Name at least one host, or turn its network off.')
  return listed
}

function wordsFrom(line: string): string[] {
  const [, assigned] = /^(\w+)=/.exec(line) ?? []
  if (assigned) throw broken(`Put ${assigned} under Environment, and start the command with its program.`)
  // Placeholders look like a shell's variables, and are set aside while the line is split.
  const placeholders: string[] = []
  const masked = line.replace(/\$\{\w+(:[^{}]*)?\}/g, (text) => `\uE000${placeholders.push(text) - 1}\uE000`)
  // The field turns a pasted line break into a space, which the backslash before it would make an argument.
  const [tokens, ...others] = simpleCommands(masked.replaceAll(' \\ ', ' ')) ?? []
  if (!tokens || others.length > 0 || tokens.some(({ isVariable }) => isVariable))
    throw broken("Give one program and its arguments. For pipes or a shell's variables, use sh -c '…'.")
  return tokens.map(({ value, text }) =>
    (value ?? text).replace(/\uE000(\d+)\uE000/g, (_mask, index) => placeholders[index] ?? ''),
  )
}

function variablesFrom(text: string): Variables {
  const lines = text.split(/\r\n|\r|\n/).map((line) => line.trim())
  return Object.fromEntries(
    lines.flatMap((line, index) => {
      if (!line) return []
      const [, name, value = ''] = /^([\w.-]+)\s*[=:]\s*(.*)$/.exec(line) ?? []
      if (!name) throw broken(`Line ${index + 1} is neither NAME=value nor Name: value.`)
      return [[name, unquoted(value)]]
    }),
  )
}

/** In double quotes, a value is read as JSON where it can be, so that it can hold a line break. */
function unquoted(value: string): string {
  const isJson = /^"([^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*"$/u.test(value)
  return isJson ? JSON.parse(value) : value.replace(/^(["'])(.*)\1$/, '$2')
}
