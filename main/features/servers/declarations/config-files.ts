// Reads the servers that settings.json and a workspace's config files declare. It only reads.

import { statSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { getNodeValue, type ParseError, printParseErrorCode } from 'jsonc-parser'
import { readSmallFile } from '../../../core/confinement/git-layout.ts'
import { SERVER_ID_PREFIX } from '../../../core/connections/owner-name.ts'
import { treeOf } from '../../../core/settings/parse.ts'
import { digest } from '../../../lib/digest.ts'
import { errnoOf, messageOf } from '../../../model/failure.ts'
import { broken, type Entry, type Origin, readDeclaration } from './declaration.ts'
import { type Dialect, passwordsAmong, type Translate, translator } from './variables.ts'

export const MOST_SERVERS_PER_FILE = 50
const LARGEST_FILE = 1024 * 1024
const LONGEST_NAME = 100

export const CONFIG_FILES: readonly { name: string; keys: string[]; dialect: Dialect }[] = [
  { name: 'LLM.config.json', keys: ['mcpServers', 'mcp_servers', 'mcp'], dialect: 'editor' },
  { name: '.mcp.json', keys: ['mcpServers'], dialect: 'shell' },
  { name: '.cursor/mcp.json', keys: ['mcpServers'], dialect: 'editor' },
  { name: '.vscode/mcp.json', keys: ['servers'], dialect: 'editor' },
  { name: 'opencode.json', keys: ['mcp'], dialect: 'opencode' },
  { name: 'opencode.jsonc', keys: ['mcp'], dialect: 'opencode' },
]

type Named = [name: string, raw: unknown]
type Source = Pick<Origin, 'workspace' | 'file'>

export function readUserEntries(servers: Record<string, unknown>, file: string, home: string): Entry[] {
  return entriesOf(Object.entries(servers), { workspace: null, file }, translator('editor', home, home))
}

export function readWorkspace(workspace: string, home: string): Entry[] {
  const entries = CONFIG_FILES.flatMap(({ name, keys, dialect }) => {
    const source = { workspace, file: join(workspace, name) }
    try {
      const config = readConfig(source.file)
      const named = config ? keys.flatMap((key) => serversUnder(key, config[key])) : []
      const misplaced = ['mcpServers', 'servers'].find((key) => !keys.includes(key) && config?.[key])
      if (misplaced && named.length === 0 && dialect !== 'opencode' && keys.length === 1)
        throw broken(`This file lists servers under "${keys[0]}", not "${misplaced}".`)
      const translate = translator(dialect, workspace, home, passwordsAmong(config?.inputs))
      const isBare = named.length === 0 && /\bmcp\.json$/.test(name)
      return entriesOf(isBare ? serversAtTop(config) : named, source, translate)
    } catch (error) {
      const cause = error instanceof RangeError ? 'It is nested too deeply.' : messageOf(error)
      return [{ ...originOf(source, name), kind: 'broken', cause } satisfies Entry]
    }
  })
  // Projects repeat one server for each editor that they support.
  const isTwin = (a: Entry, b: Entry): boolean =>
    a.kind === 'declared' &&
    b.kind === 'declared' &&
    a.name === b.name &&
    isDeepStrictEqual(a.declaration, b.declaration)
  return entries.filter((entry, index) => !entries.slice(0, index).some((other) => isTwin(entry, other)))
}

function readConfig(file: string): Record<string, unknown> | null {
  try {
    const stats = statSync(file)
    if (!stats.isFile()) throw broken('It is not a file.')
    if (stats.size > LARGEST_FILE) throw broken('It is larger than 1 MB.')
  } catch (error) {
    if (errnoOf(error) === 'ENOENT' || errnoOf(error) === 'ENOTDIR') return null
    throw error
  }
  const text = readSmallFile(file)
  if (text.includes('\0')) throw broken('It is not UTF-8 text. Save it as UTF-8.')
  const errors: ParseError[] = []
  const tree = treeOf(text, errors)
  if (errors[0]) {
    const { error, offset, length } = errors[0]
    const found = text.slice(offset, offset + Math.min(length, 12))
    const lines = text.slice(0, offset).split(/\r\n|\r|\n/)
    const what = printParseErrorCode(error).replace(/\B[A-Z]/g, ' $&')
    throw broken(
      `Line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}: ${what.toLowerCase()}${found && ` at ${found}`}`,
    )
  }
  if (tree && tree.type !== 'object') throw broken('It must hold one JSON object.')
  return tree ? getNodeValue(tree) : null
}

/** A plugin's .mcp.json has no key around its servers, and people copy that form. */
function serversAtTop(config: Record<string, unknown> | null): Named[] {
  return Object.entries(config ?? {}).filter(([, raw]) => {
    const { command, url } = Object(raw)
    return typeof command === 'string' || typeof url === 'string'
  })
}

/** A map by name, a list of entries that each carry a name, or either of them one level down. */
function serversUnder(key: string, value: unknown): Named[] {
  if (value === undefined || value === null) return []
  if (typeof value !== 'object') throw broken(`"${key}" must map names to servers.`)
  if (Array.isArray(value))
    return value.map((raw, index) => [String(raw?.name ?? `${key}-${index + 1}`), raw])
  const { servers } = value as { servers?: unknown }
  const isNested = servers && typeof servers === 'object' && !('command' in servers || 'url' in servers)
  return isNested ? serversUnder(`${key}.servers`, servers) : Object.entries(value)
}

function entriesOf(named: Named[], source: Source, translate: Translate): Entry[] {
  const seen = new Map<string, number>()
  const entries = named.slice(0, MOST_SERVERS_PER_FILE).map(([name, raw]): Entry => {
    const repeats = seen.get(name) ?? 0
    seen.set(name, repeats + 1)
    const origin = originOf(source, name, repeats)
    try {
      if (!name.trim() || name.length > LONGEST_NAME) throw broken('A name has 1 to 100 characters.')
      if (repeats > 0) throw broken('An earlier entry in this file has the same name.')
      const declaration = readDeclaration(raw, translate)
      if (!declaration) return { ...origin, kind: 'skipped', cause: 'It is turned off in its file.' }
      return { ...origin, kind: 'declared', declaration }
    } catch (error) {
      return { ...origin, kind: 'broken', cause: messageOf(error).slice(0, 500) }
    }
  })
  if (named.length > MOST_SERVERS_PER_FILE) {
    const cause = `Only the first ${MOST_SERVERS_PER_FILE} entries of a file are read.`
    entries.push({ ...originOf(source, `${named.length - entries.length} more`, -1), kind: 'broken', cause })
  }
  return entries
}

export function originOf({ workspace, file }: Source, name: string, repeats = 0): Origin {
  const id = SERVER_ID_PREFIX + digest([workspace && file, name, repeats]).slice(0, 32)
  return { id, name: name.slice(0, LONGEST_NAME), workspace, file }
}
