// The apps that a Linux desktop offers in its menu, by freedesktop.org's Desktop Entry Specification.
import { glob, readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'

const LARGEST_ENTRY = 256 << 10
const ESCAPES: Record<string, string> = { s: ' ', n: '\n', t: '\t', r: '\r', '\\': '\\' }

export interface DesktopEntry {
  /** As in `org.xfce.mousepad`. */
  id: string
  file: string
  name: string
  /** Without the places for files and addresses, since a client can give none. */
  argv: string[]
  folder?: string
  needsTerminal: boolean
  isTerminal: boolean
}

/** @param folders Data folders. An entry hides those of its id in later folders. */
export async function desktopEntries(folders: readonly string[]): Promise<DesktopEntry[]> {
  const files = new Map<string, string>()
  for (const cwd of folders.map((folder) => join(folder, 'applications'))) {
    for await (const path of glob(['*.desktop', '*/*.desktop'], { cwd })) {
      const id = path.slice(0, -'.desktop'.length).replaceAll('/', '-')
      if (!files.has(id)) files.set(id, join(cwd, path))
    }
  }
  const read = async (id: string, file: string): Promise<DesktopEntry | null> => {
    const facts = await stat(file)
    if (!facts.isFile() || facts.size > LARGEST_ENTRY) return null
    return parseEntry(id, file, await readFile(file, 'utf8'))
  }
  // A link to the entry of an app that has been removed leads nowhere.
  const entries = await Promise.all([...files].map(([id, file]) => read(id, file).catch(() => null)))
  return entries.filter((entry) => entry !== null)
}

/** Null unless it is an app that the menu shows. */
export function parseEntry(id: string, file: string, text: string): DesktopEntry | null {
  const keys = new Map<string, string>()
  let group = ''
  for (const line of text.split('\n').map((each) => each.trim())) {
    if (line.startsWith('[')) group = line
    const [, key, value = ''] = /^([\w-]+)\s*=\s*(.*)$/.exec(line) ?? []
    const plain = value.replace(/\\(.)/g, (whole, letter: string) => ESCAPES[letter] ?? whole)
    if (key && group === '[Desktop Entry]') keys.set(key, plain)
  }
  const is = (key: string): boolean => keys.get(key) === 'true'
  const argv = wordsOf(keys.get('Exec') ?? '')
  if (keys.get('Type') !== 'Application' || is('Hidden') || is('NoDisplay') || argv.length === 0) return null
  return {
    id,
    file,
    name: keys.get('Name') ?? id,
    argv,
    folder: keys.get('Path') || undefined,
    needsTerminal: is('Terminal'),
    isTerminal: /\bTerminalEmulator\b/.test(keys.get('Categories') ?? ''),
  }
}

/** Single quotes are not in the specification, but desktops take them and entries use them. */
function wordsOf(exec: string): string[] {
  const words = exec.match(/(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])+/g) ?? []
  const unquote = (_: string, double?: string, single?: string, escaped = ''): string =>
    double?.replace(/\\(["`$\\])/g, '$1') ?? single ?? escaped
  return words
    .map((word) => word.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/g, unquote))
    .filter((word) => !/^(--?[\w-]+=)?%[a-zA-Z]$/.test(word))
    .map((word) => word.replace(/%([%a-zA-Z])/g, (_, code: string) => (code === '%' ? '%' : '')))
}
