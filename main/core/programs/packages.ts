// What npm and its kin would run: a package script, or a package's program.
import { dirname, join } from 'node:path'
import { readSmallFile } from '../confinement/git-layout.ts'
import { isFile } from './files.ts'
import { PACKAGE_MANAGER_FILES } from './known-programs.ts'
import type { CommandContext, References } from './references.ts'

interface Manifest {
  name?: unknown
  main?: unknown
  bin?: unknown
  scripts?: Record<string, unknown>
}

export function manifestIn(folder: string): Manifest {
  try {
    return JSON.parse(readSmallFile(join(folder, 'package.json')).trim()) ?? {}
  } catch {
    return {}
  }
}

/** The folder itself, then each one above it. */
export function foldersUpFrom(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...foldersUpFrom(dirname(folder))]
}

/** Pins the project's package manager settings, and gives the scope in which its scripts run. */
export function enterProject(found: References, { cwd, env }: CommandContext): CommandContext {
  const root = foldersUpFrom(cwd).find((folder) => isFile(join(folder, 'package.json'))) ?? cwd
  for (const file of PACKAGE_MANAGER_FILES.map((name) => join(root, name)))
    if (isFile(file) && found.isFollowed(file)) found.add(file, false)
  const bins = foldersUpFrom(root).map((folder) => join(folder, 'node_modules/.bin'))
  return { cwd: root, env: { ...env, PATH: [...bins, env.PATH].join(':') } }
}

/** Pins a script with its pre and post scripts, and gives their texts. The rest of package.json may change. */
export function pinScripts(found: References, root: string, name: string): string[] {
  const { scripts } = manifestIn(root)
  return [`pre${name}`, name, `post${name}`].flatMap((each) => {
    const isImplied =
      each === 'start' && isFile(join(root, 'server.js')) && isFile(join(root, 'package.json'))
    const text = scripts?.[each] ?? (isImplied ? 'node server.js' : null)
    if (typeof text !== 'string') return []
    found.add(join(root, 'package.json'), false, { name: each, text })
    return [text]
  })
}

/** The programs of an installed package, or of the project itself, that `npx SPEC` would prefer to a download. */
export function installedPrograms(spec: string, root: string): string[] {
  const name = spec.replace(/(?<=.)@.*/, '')
  const own = manifestIn(root)
  const ownsIt = own.name === name || Object.hasOwn(Object(own.bin), name)
  const folders = [
    ...(ownsIt ? [root] : []),
    ...(/^[./]/.test(name) ? [join(name.startsWith('/') ? '/' : root, name)] : []),
    ...foldersUpFrom(root).map((folder) => join(folder, 'node_modules', name)),
  ]
  const programs = folders.flatMap((folder) => {
    const { bin } = manifestIn(folder)
    return (typeof bin === 'string' ? [bin] : Object.values(Object(bin))).map((path) =>
      join(folder, `${path}`),
    )
  })
  const linked = foldersUpFrom(root).map((folder) => join(folder, 'node_modules/.bin', name))
  return [...linked, ...programs].filter(isFile)
}

export function downloadNote(spec: string): string {
  return /.@\d+\.\d+\.\d+(-[\w.]+)?$/.test(spec)
    ? `The package ${spec} is downloaded: its version is fixed, but not its content or its dependencies.`
    : `The package ${spec} has no exact version, so each start may download other code.`
}
