// Finds out all that a receipt is bound to. It reads files, and runs and contacts nothing.

import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import pLimit, { type LimitFunction } from 'p-limit'
import { z } from 'zod'
import { readSmallFile } from '../../../core/confinement/git-layout.ts'
import { SYSTEM, TOOLCHAINS } from '../../../core/confinement/known-paths.ts'
import { folderOf, isInside } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import type { Variables } from '../../../core/programs/files.ts'
import { firstLineOf, Hashes, readEnvFile, sha256Of, statOf } from '../../../core/programs/files.ts'
import { CommandFileFinder } from '../../../core/programs/follow.ts'
import { SCRIPT_ENDINGS } from '../../../core/programs/known-programs.ts'
import { type Reference, References, tooInvolved } from '../../../core/programs/references.ts'
import { digest } from '../../../lib/digest.ts'
import type { Declared, HttpDeclaration } from '../declarations/declaration.ts'
import { resolveLaunch, type ServerLaunch, secretsOf } from '../declarations/launch.ts'
import type { Sources } from '../declarations/sources.ts'
import { reachOf, type ServerAccess } from '../running/server-access.ts'
import { type Identity, identityOf } from './workspace-identity.ts'

/** How much of a server's scripts is kept, to show a later change as a diff. */
const MOST_KEPT_TEXT = 128 * 1024
const MOST_PINNED_BYTES = 1024 ** 3

export const pinSchema = z.object({
  path: z.string(),
  real: z.string(),
  /** For a package script, its name. */
  script: z.string().optional(),
  sha256: z.string(),
  text: z.string().optional(),
})
export type Pin = z.infer<typeof pinSchema>

export const contentSchema = z.object({
  /** Of the workspace, the declaration and the pins together. */
  digest: z.string(),
  declarationDigest: z.string(),
  /** What is bound beside the pins, as lines that can be compared. Values of variables are hashed. */
  terms: z.array(z.string()),
  pins: z.array(pinSchema),
})
export type Content = z.infer<typeof contentSchema>

export interface Inspection {
  entry: Declared
  launch: ServerLaunch
  reach: ServerAccess
  identity: Identity | null
  content: Content
  /** What cannot be pinned, in words. */
  unpinned: string[]
  /** Whether the declaration and every file are still as they were found. */
  isCurrent(): boolean
}

type Parts = Needs<'paths' | 'settings' | 'places' | 'processes'>

export class Inspector {
  readonly #core: Parts
  readonly #sources: Pick<Sources, 'isCurrent'>
  readonly #hashes = new Hashes()
  readonly #queues = new Map<string | null, LimitFunction>()

  constructor(core: Parts, sources: Pick<Sources, 'isCurrent'>) {
    this.#core = core
    this.#sources = sources
  }

  /** Throws a Failure if the entry cannot be started as it is. */
  inspect(entry: Declared, signal: AbortSignal): Promise<Inspection> {
    // One at a time for each workspace, so that many entries delay neither main nor another workspace.
    const queue = this.#queues.get(entry.workspace) ?? pLimit(1)
    this.#queues.set(entry.workspace, queue)
    return queue(() => setImmediate(undefined, { signal }).then(() => this.#inspect(entry)))
  }

  /** Whether a confined agent could change the file, or where its name leads. */
  isWritable({ path, real }: Pick<Pin, 'path' | 'real'>): boolean {
    return [path, real].some((each) => folderOf(each, this.#core.settings.guardedFolders)?.access === 'write')
  }

  async #inspect(entry: Declared): Promise<Inspection> {
    const environment = await this.#core.processes.environment()
    const survey = this.#survey(entry, environment)
    const { launch, references, unpinned, reach, identity } = survey
    const pins = await this.#pin(references)
    const terms = termsOf(entry, launch, identity, reach)
    const bound = pins.map(({ text: _text, ...pin }) => pin)
    const declarationDigest = digest(entry.declaration)
    const content = {
      digest: digest([entry.workspace, entry.name, declarationDigest, terms, bound]),
      declarationDigest,
      terms,
      pins,
    }
    const isCurrent = (): boolean => {
      try {
        const now = this.#survey(entry, environment)
        return (
          this.#sources.isCurrent(entry) &&
          isDeepStrictEqual([now.launch, now.references, now.reach], [launch, references, reach])
        )
      } catch {
        return false
      }
    }
    return { entry, launch, reach, identity, content, unpinned, isCurrent }
  }

  /** The system's and the toolchains' scripts are long, and lead only to their own files. */
  #isFollowed(real: string): boolean {
    const { paths, settings } = this.#core
    const toolchains = TOOLCHAINS.filter((name) => name !== '.local/bin').map((name) =>
      join(paths.home, name),
    )
    return (
      folderOf(real, settings.guardedFolders) !== undefined ||
      ![...SYSTEM, ...toolchains].some((folder) => isInside(real, folder))
    )
  }

  #survey(
    entry: Declared,
    environment: Readonly<Variables>,
  ): Pick<Inspection, 'launch' | 'reach' | 'identity' | 'unpinned'> & { references: Reference[] } {
    const launch = resolveLaunch(entry, environment, this.#core.paths.home)
    const found = new References((real) => this.#isFollowed(real))
    if (launch.transport === 'http') found.unpinned.add('Whatever answers at that address.')
    else {
      const follower = new CommandFileFinder(found)
      const scope = { cwd: launch.cwd, env: { ...environment, ...launch.env } }
      try {
        follower.command([launch.command, ...launch.args], scope)
        follower.variables(launch.env, scope)
      } catch (error) {
        throw error instanceof RangeError ? tooInvolved('scripts that are nested too deeply') : error
      }
      for (const [name, use] of secretsOf(launch))
        if (use === 'value' || use === 'argument')
          found.unpinned.add(`What you enter for the argument ${name}.`)
      if (found.unpinned.size === 0) found.unpinned.add('The libraries and files that it loads as it runs.')
    }
    const references = found.list()
    return {
      launch,
      references,
      unpinned: [...found.unpinned],
      reach: reachOf(entry, launch.transport === 'stdio' ? launch : null, references, this.#core),
      identity: entry.workspace ? identityOf(entry.workspace) : null,
    }
  }

  async #pin(references: readonly Reference[]): Promise<Pin[]> {
    const bytes = references.reduce((sum, { real }) => sum + (statOf(real)?.size ?? 0), 0)
    if (bytes > MOST_PINNED_BYTES) throw tooInvolved('over 1 GB of files')
    const pins: Pin[] = []
    let room = MOST_KEPT_TEXT
    for (const reference of references) {
      const { path, real, script, stamp, isCode } = reference
      if (script) {
        pins.push({ path, real, script: script.name, sha256: sha256Of(script.text), text: script.text })
        continue
      }
      // A stamp is believed only where no agent can write: a write through mmap may leave it unchanged.
      const sha256 = await this.#hashes.of(real, this.isWritable(reference) ? null : stamp)
      const size = statOf(real)?.size ?? Number.POSITIVE_INFINITY
      const isKept =
        isCode &&
        size <= room &&
        folderOf(real, this.#core.settings.guardedFolders) &&
        (SCRIPT_ENDINGS.test(real) || firstLineOf(real).startsWith('#!'))
      const text = isKept ? readSmallFile(real) : ''
      if (isKept) room -= size
      pins.push({ path, real, sha256, ...(isKept && sha256Of(text) === sha256 && { text }) })
    }
    return pins
  }
}

export function valueTerm(label: string, name: string, value: string): string {
  return `${label}: ${JSON.stringify(name)}, value ${sha256Of(value).slice(0, 32)}`
}

function termsOf(
  { declaration }: Declared,
  launch: ServerLaunch,
  identity: Identity | null,
  reach: ServerAccess,
): string[] {
  const hashed = (label: string, variables: Variables): string[] =>
    Object.entries(variables)
      .map(([name, value]) => valueTerm(label, name, value))
      .sort()
  const quoted = (label: string, values: readonly (string | null | undefined)[]): string[] =>
    values.flatMap((value) => (typeof value === 'string' ? [`${label}: ${JSON.stringify(value)}`] : []))
  const shared = [...quoted('Git remote', [identity?.remote]), `Start deadline: ${launch.startTimeoutMs} ms`]
  if (declaration.transport === 'http')
    return [
      ...quoted('Address', [declaration.url]),
      ...hashed('Header', declaration.headers),
      ...describeOAuth(declaration),
      ...shared,
    ]
  if (launch.transport === 'http') return shared
  return [
    ...quoted('Executable', [launch.command]),
    ...quoted('Argument', declaration.args),
    ...quoted('Working folder', [launch.cwd]),
    ...quoted('Env file', [launch.envFile]),
    ...hashed('Variable', { ...(launch.envFile ? readEnvFile(launch.envFile) : {}), ...declaration.env }),
    ...quoted('Also reads', reach.reads),
    `Network: ${launch.network ? 'on' : 'off'}`,
    ...quoted('Only host', launch.hosts ?? []),
    ...shared,
  ]
}

function describeOAuth({ oauth }: HttpDeclaration): string[] {
  const { clientSecret, ...shown } = oauth || {}
  const lines = Object.entries(shown).map(([name, value]) => `Sign-in ${name}: ${JSON.stringify(value)}`)
  return clientSecret ? [...lines, `Sign-in clientSecret: ${sha256Of(clientSecret)}`] : lines
}
