// The short list of settings that reach the user's own git without being accepted. None of them can make
// git run a program, read another file, or send anything to a remote that the user did not name to it.
import { hostname } from 'node:os'
import { join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { gitFolderNamedIn, readSmallFile, stampOf } from '../git-layout.ts'
import { type Settings, splitKey, type Values } from './git-config.ts'
import { type Edits, type Items, withEdits } from './items.ts'

export interface Repository {
  gitFolder: string
  /** Whether a confined command made it. */
  isNew: boolean
}

const HOST = '([a-z0-9][a-z0-9.-]*)'
const USER = String.raw`(?:\w[\w.-]{0,38}@)?`
const PATH = String.raw`[\w~/][\w.~/+%@-]*`
const HTTPS_ADDRESS = new RegExp(`^https://${USER}${HOST}(?::\\d+)?/${PATH}$`, 'i')
const SSH_ADDRESS = new RegExp(`^(?:ssh://${USER}${HOST}(?::\\d+)?/|${USER}${HOST}:(?!//))${PATH}$`, 'i')
const REMOTE_NAME = /^\w[\w.-]*$/
const BRANCH_REF = /^refs\/heads\/[^\0- ~^:?*[\\\x7F]+$/
const BOOLEAN = /^(true|false)$/

/** What `git init` writes, and without which git would misread the repository. */
const OF_NEW_REPOSITORY: Record<string, RegExp> = {
  'core.repositoryformatversion': /^[01]$/,
  'core.filemode': BOOLEAN,
  'core.bare': BOOLEAN,
  'core.logallrefupdates': BOOLEAN,
  'core.symlinks': BOOLEAN,
  'core.ignorecase': BOOLEAN,
  'core.precomposeunicode': BOOLEAN,
  'extensions.objectformat': /^sha(1|256)$/,
  'extensions.refstorage': /^(files|reftable)$/,
}

/** Those of a client's edits that are copied to the real config by themselves. */
export function harmlessEdits(
  real: Items<Values>,
  edits: Edits<Values>,
  repository: Repository,
): Edits<Values> {
  const harmless = new Map<string, Values | null>()
  // In this order, since a branch may track a remote that is new too.
  for (const rule of [newRepository, newRemotes, newSubmodules, goneBranches, newTracking])
    for (const key of rule(withEdits(real, harmless), edits, repository))
      harmless.set(key, edits.get(key) ?? null)
  return harmless
}

/** Over SSH to this machine, a push would run the hooks of whatever repository the path names. */
export function isRemoteAddress(address: string): boolean {
  if (HTTPS_ADDRESS.test(address)) return true
  const [isSsh, inUrl, inShortForm] = SSH_ADDRESS.exec(address) ?? []
  const host = (inUrl ?? inShortForm ?? '').toLowerCase()
  const ownName = hostname().toLowerCase().split('.')[0]
  const isThisMachine =
    /(^|[.-])(localhost|loopback)(\.|$)|^(127\.|0|\d+$)/.test(host) || host.split('.')[0] === ownName
  return isSsh !== undefined && !isThisMachine
}

/** The key of a remote's address that stands alone. `git clone` adds the refspec only once its server has answered. */
export function addressAwaitingServer(settings: Edits<Values>): string | null {
  const [key = '', ...others] = [...subsections('remote', settings.keys()).values()].flat()
  return others.length === 0 && key.endsWith('.url') && isRemoteAddress(only(settings, key)) ? key : null
}

/** The key's value if it has exactly one, and otherwise the empty string, which no rule takes. */
function only(edits: Edits<Values>, key: string): string {
  const values = edits.get(key)
  return (values?.length === 1 && values[0]) || ''
}

/** The keys in `[section "NAME"]`, by NAME. */
function subsections(section: string, keys: Iterable<string>): Map<string, string[]> {
  const inSection = [...keys].filter((key) => key.startsWith(`${section}.`) && splitKey(key).subsection)
  return Map.groupBy(inSection, (key) => splitKey(key).subsection ?? '')
}

function newRepository(real: Settings, edits: Edits<Values>, { gitFolder, isNew }: Repository): string[] {
  // An older repository that is moved into place starts with an empty config too, and needs its format.
  if (!isNew && real.size > 0) return []
  const keys = Object.entries(OF_NEW_REPOSITORY).flatMap(([key, form]) =>
    form.test(only(edits, key)) ? key : [],
  )
  // A submodule's git folder names its work tree. That counts only if the work tree points back.
  const worktree = only(edits, 'core.worktree')
  if (worktree && gitFolderNamedIn(resolve(gitFolder, asPath(worktree))) === gitFolder)
    keys.push('core.worktree')
  return keys.filter((key) => !real.has(key))
}

function newRemotes(real: Settings, edits: Edits<Values>): string[] {
  const known = subsections('remote', real.keys())
  return [...subsections('remote', edits.keys()).keys()].flatMap((name) => {
    const [url, fetch] = [`remote.${name}.url`, `remote.${name}.fetch`]
    // A shallow clone names its one branch in the place of the star.
    const [, branch] = /^\+refs\/heads\/(\*|[\w./-]+):/.exec(only(edits, fetch)) ?? []
    const isDefault = only(edits, fetch) === `+refs/heads/${branch}:refs/remotes/${name}/${branch}`
    const isNew = !known.has(name) && REMOTE_NAME.test(name)
    return isNew && branch && isDefault && isRemoteAddress(only(edits, url)) ? [url, fetch] : []
  })
}

/** What `git submodule init` writes. Without it, the user's git would call the submodule uninitialised. */
function newSubmodules(real: Settings, edits: Edits<Values>): string[] {
  const known = subsections('submodule', real.keys())
  return [...subsections('submodule', edits.keys()).keys()].flatMap((name) => {
    const [active, url] = [`submodule.${name}.active`, `submodule.${name}.url`]
    const isUnknown = (known.get(name) ?? []).every((key) => key === active)
    return [
      ...(!known.has(name) && only(edits, active) === 'true' ? [active] : []),
      ...(isUnknown && isRemoteAddress(only(edits, url)) ? [url] : []),
    ]
  })
}

/** A deleted branch's settings go with it. A renamed branch's move to the new name, with the user's own values. */
function goneBranches(real: Settings, edits: Edits<Values>, { gitFolder }: Repository): string[] {
  const known = subsections('branch', real.keys())
  const newNames = new Set([...subsections('branch', edits.keys()).keys()].filter((name) => !known.has(name)))
  return [...known].flatMap(([name, keys]) => {
    if (!keys.every((key) => edits.get(key) === null) || hasBranch(gitFolder, name)) return []
    const renamed = (key: string, to: string): string => `branch.${to}.${splitKey(key).name}`
    const to = [...newNames].find((each) =>
      keys.every((key) => isDeepStrictEqual(edits.get(renamed(key, each)), real.get(key))),
    )
    if (to === undefined) return keys
    newNames.delete(to)
    return [...keys, ...keys.map((key) => renamed(key, to))]
  })
}

/** The remote must be a configured one, because a push to a path would run that repository's hooks. */
function newTracking(real: Settings, edits: Edits<Values>): string[] {
  return [...subsections('branch', edits.keys()).keys()].flatMap((name) => {
    const [remote, merge] = [`branch.${name}.remote`, `branch.${name}.merge`]
    const hadNone = !real.has(remote) && !real.has(merge)
    const isConfigured = only(edits, remote) !== '' && real.has(`remote.${only(edits, remote)}.url`)
    return hadNone && isConfigured && BRANCH_REF.test(only(edits, merge)) ? [remote, merge] : []
  })
}

function hasBranch(gitFolder: string, name: string): boolean {
  const ref = `refs/heads/${asPath(name)}`
  const isLoose = stampOf(join(gitFolder, ref)) !== '' && stampOf(`${join(gitFolder, ref)}/.`) === ''
  return isLoose || readSmallFile(join(gitFolder, 'packed-refs')).includes(` ${ref}\n`)
}

function asPath(text: string): string {
  return Buffer.from(text, 'latin1').toString()
}
