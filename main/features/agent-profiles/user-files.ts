// The user's own files and variables for one agent, as its profile names them.
import { readFileSync, readlinkSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import { parseEnv } from 'node:util'
import { readSmallFile } from '../../core/confinement/git-layout.ts'
import { lstatOf } from '../../core/confinement/guards.ts'
import { abbreviateHome, expandHome, isInside } from '../../core/host/paths.ts'
import type { Variables } from '../../core/processes/environment.ts'
import { openIfThere } from '../../lib/disk/pinned.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { NamedProfile } from './catalog.ts'
import { type Document, isDocument, mapTexts, parseDocument, valueAt } from './documents.ts'

const MOST_LINKS = 40
const LARGEST_SETTINGS_BYTES = 64 << 20
const LONGEST_DASHED_NAME = 200

export interface Surroundings {
  home: string
  /** The run's folder. */
  folder: string
  env: Variables
  /** Whether a client or this run could have put something at that real path. */
  isAgentsToWrite(path: string): boolean
}

/** A text that a place of a profile holds. */
export interface Found {
  text: string
  /** What the place's `*` stood for. */
  provider?: string
  source: { variable: string } | { file: string; path: string[] }
}

export class UserFiles {
  readonly profile: NamedProfile
  readonly home: string
  readonly folder: string
  /** The terminal's, and those of the profile's `envFiles`. */
  readonly env: Variables
  readonly #around: Surroundings
  readonly #documents = new Map<string, Document | null>()

  constructor(profile: NamedProfile, around: Surroundings) {
    this.profile = profile
    this.home = around.home
    this.folder = around.folder
    this.#around = around
    const fromFiles = profile.envFiles.map((file) =>
      parseEnv(readSmallFile(this.pathOf(file) ?? '').trimStart()),
    )
    this.env = Object.assign({}, ...fromFiles, around.env)
  }

  /** Those that a run gets as they are. */
  get passedVariables(): Variables {
    return Object.fromEntries(
      this.profile.passEnv.flatMap((name) => (this.env[name] ? [[name, this.env[name]]] : [])),
    )
  }

  /** Fills in what a profile's path says of the run's folder. */
  spell(name: string): string {
    const marked = (): string => this.#markedName(name.slice(0, name.indexOf('/{markedFolder}')))
    return name.replace('{dashedFolder}', () => dashed(this.folder)).replace('{markedFolder}', marked)
  }

  /** The real path of one of the profile's files. Null if the way there has a link that an agent could have made. */
  pathOf(name: string): string | null {
    const spelled = this.spell(name)
    const [from, to = ''] =
      Object.entries(this.profile.movedBy).find(([path]) => isInside(spelled, path)) ?? []
    const moved = to.replace(/^\$(\w+)/, (_, variable) => this.#around.env[variable] || '.')
    return this.follow(
      from && isAbsolute(moved) ? moved + spelled.slice(from.length) : expandHome(spelled, this.home),
    )
  }

  /** Follows the user's links, as into a folder of dotfiles. A link in a project could lead to any of their files. */
  follow(path: string, links = { count: 0 }): string | null {
    let real: string | null = '/'
    for (const name of path.split('/')) {
      const next: string = join(real, name)
      if (!lstatOf(next)?.isSymbolicLink()) real = next
      else if (++links.count > MOST_LINKS || this.#around.isAgentsToWrite(next)) return null
      else real = this.follow(resolve(real, readlinkSync(next)), links)
      if (real === null) return null
    }
    return real
  }

  /** As it was when it was first asked for. Null if there is none. */
  document(name: string): Document | null {
    if (!this.#documents.has(name)) this.#documents.set(name, this.#read(name))
    return this.#documents.get(name) ?? null
  }

  keysOf(pointer: string): string[] {
    return pointer.split('/').map((key) => (key === '{folder}' ? this.folder : key))
  }

  valueAt(place: string): unknown {
    const [file = '', pointer = ''] = place.split(/#(.*)/)
    return valueAt(this.document(file), this.keysOf(pointer))
  }

  /** A place is `$VARIABLE`, `FILE#POINTER`, or `$FILE#POINTER` for the variable that the file names there. */
  find(place: string): Found[] {
    const ofVariable = (variable: string, provider?: string): Found[] => {
      const text = this.env[variable]?.trim()
      return text ? [{ text, provider, source: { variable } }] : []
    }
    if (place.startsWith('$~'))
      return this.find(place.slice(1)).flatMap(({ text, provider }) => ofVariable(text, provider))
    if (place.startsWith('$')) return ofVariable(place.slice(1))
    const [file = '', pointer = ''] = place.split(/#(.*)/)
    const keys = this.keysOf(pointer)
    const star = keys.indexOf('*')
    const group = valueAt(this.document(file), keys.slice(0, star))
    const providers = star < 0 ? [undefined] : Object.keys(isDocument(group) ? group : {})
    return providers.flatMap((provider) => {
      const path = provider === undefined ? keys : keys.with(star, provider)
      const text = valueAt(this.document(file), path)
      return typeof text === 'string' && text.trim() ? [{ text, provider, source: { file, path } }] : []
    })
  }

  #read(name: string): Document | null {
    const path = this.pathOf(name)
    if (!path) return null
    const document = readDocument(path, this.home)
    if (!this.profile.settings.some(({ file, expands }) => file === name && expands)) return document
    const contentOf = (file: string): string =>
      readSmallFile(this.follow(resolve(dirname(path), expandHome(file, this.home))) ?? '').trim()
    // A project that holds the user's settings would let a run name any file or variable for the next run.
    if (this.#around.isAgentsToWrite(path)) return document
    return mapTexts(document, (text) =>
      text.replace(/\{(env|file):([^}]+)\}/g, (_, kind, what) =>
        kind === 'env' ? (this.env[what] ?? '') : contentOf(what),
      ),
    )
  }

  /** The subfolder of `parent` whose marker names this folder, or else the first that is free, as Gemini CLI does it. */
  #markedName(parent: string): string {
    const start =
      basename(this.folder)
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, '-')
        .replace(/^-|-$/g, '') || 'project'
    const candidates = Array.from({ length: 100 }, (_, count) => (count === 0 ? start : `${start}-${count}`))
    const base = this.pathOf(parent) ?? ''
    const ownerOf = (name: string): string =>
      readSmallFile(join(base, name, this.profile.conversations?.marker ?? '')).trim()
    const found =
      candidates.find((name) => ownerOf(name) === this.folder) ??
      candidates.find((name) => !lstatOf(join(base, name)))
    if (found) return found
    throw new Failure('conflict', `${parent} has too many folders named ${start}.`)
  }
}

/** Null if there is no such file. */
export function readDocument(realPath: string, home: string): Document | null {
  try {
    using file = openIfThere(realPath)
    if (file && file.size > LARGEST_SETTINGS_BYTES) throw new Error('it is larger than 64 MB')
    return file ? parseDocument(realPath, readFileSync(file.descriptor, 'utf8')) : null
  } catch (error) {
    throw new Failure(
      'invalid_input',
      `${abbreviateHome(realPath, home)} cannot be read: ${messageOf(error)}`,
    )
  }
}

/** How Claude Code names the folder of a project's conversations. */
function dashed(folder: string): string {
  const name = folder.replace(/[^a-zA-Z0-9]/g, '-')
  if (name.length <= LONGEST_DASHED_NAME) return name
  const hash = folder.split('').reduce((sum, unit) => (Math.imul(sum, 31) + unit.charCodeAt(0)) | 0, 0)
  return `${name.slice(0, LONGEST_DASHED_NAME)}-${Math.abs(hash).toString(36)}`
}
