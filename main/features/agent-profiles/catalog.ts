// Which profile is for a program: a built-in one with what settings.json adds to it, or one of the user's own.
import { dirname } from 'node:path'
import { isInside } from '../../core/host/paths.ts'
import { type AgentProfile, agentProfileSchema } from '../../model/agent-profile.ts'
import { Failure } from '../../model/failure.ts'
import { claude } from './built-in/claude.ts'
import { codex } from './built-in/codex.ts'
import { gemini } from './built-in/gemini.ts'
import { opencode } from './built-in/opencode.ts'

export type NamedProfile = AgentProfile & { name: string; title: string }

const BUILT_IN = new Map(Object.entries({ claude, codex, opencode, gemini }))

export function profileFor(program: string, declared: Record<string, AgentProfile>): NamedProfile | null {
  const [name = program, own] =
    Object.entries(declared).find(([key, { programs }]) => key === program || programs.includes(program)) ??
    []
  const builtIn = BUILT_IN.get(name)
  if (!builtIn && !own) return null
  const joined = withAdditions(agentProfileSchema.parse(builtIn ?? {}), own)
  const profile = { ...joined, name, title: joined.title ?? name }
  assertConsistent(profile)
  return profile
}

/** For a run that gets only the sign-in files, and so knows of no key or address in the user's other files. */
export function withoutSettings(profile: NamedProfile): NamedProfile {
  const settings = profile.settings.filter(({ isSignIn }) => isSignIn)
  const isKnown = (place: string): boolean =>
    !place.includes('#') || settings.some(({ file }) => place.startsWith(`${file}#`))
  const keys = profile.keys.map((key) => ({
    ...key,
    from: key.from.filter(isKnown),
    baseUrl: key.baseUrl.filter(isKnown),
  }))
  return { ...profile, settings, keys, envFiles: [] }
}

/** Lists and tables grow, and any other key is replaced. */
function withAdditions(base: AgentProfile, added: AgentProfile | undefined): AgentProfile {
  if (!added) return base
  const lists = Object.entries(base).flatMap(([key, value]) => {
    const more = added[key as keyof AgentProfile]
    return Array.isArray(value) && Array.isArray(more) ? [[key, [...value, ...more]]] : []
  })
  return {
    ...base,
    ...added,
    ...Object.fromEntries(lists),
    env: { ...base.env, ...added.env },
    movedBy: { ...base.movedBy, ...added.movedBy },
    files: { ...base.files, ...added.files },
  }
}

function assertConsistent(profile: NamedProfile): void {
  const { name, settings, instructions, conversations, commands, database, files } = profile
  const folders = [...new Set([...profile.folders, ...profile.fixedFolders])]
  const refuse = (why: string): never => {
    throw new Failure('invalid_input', `agentProfiles.${name} in settings.json cannot be used: ${why}.`)
  }
  // A run could replace the inner one with a link, which the next start would follow.
  const nested = folders.find((one) => folders.some((other) => other !== one && isInside(one, other)))
  if (nested) refuse(`${nested} is inside another of its folders`)
  const copied = [
    ...settings.map(({ file, as }) => as ?? file),
    ...instructions,
    ...Object.keys(files),
    ...[conversations?.folder ?? [], commands?.folder ?? [], database ?? []].flat(),
  ]
  const stray = copied.find((path) => !folders.some((folder) => isInside(path, folder)))
  if (stray) refuse(`${stray} is in none of its folders`)
  const signIns = settings.flatMap(({ file, as, isSignIn }) => (isSignIn ? (as ?? file) : []))
  const shown = profile.readOnly.filter((path) => folders.some((folder) => isInside(path, folder)))
  const deep = [...signIns, ...shown].find((path) => !folders.includes(dirname(path)))
  if (deep) refuse(`${deep} must be directly in one of its folders`)
}
