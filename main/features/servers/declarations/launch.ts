// From a declaration to exactly what would be started or contacted, with secrets still as placeholders.
import { realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import type { SecretUse } from '../../../../preload/contract/servers.ts'
import { expandHome, isInside } from '../../../core/host/paths.ts'
import {
  findProgram,
  firstLineOf,
  isFile,
  readEnvFile,
  type Variables,
} from '../../../core/programs/files.ts'
import { realFolder } from '../../../core/settings/folders.ts'
import {
  broken,
  type Declared,
  type HttpDeclaration,
  mapOAuthTexts,
  type StdioDeclaration,
} from './declaration.ts'
import { defaultedIn, expandEnvironment, fillSecrets, secretsIn, variablesIn } from './variables.ts'

/** `command` and `cwd` are absolute, and `env` includes the env file's. */
export type StdioLaunch = StdioDeclaration & { cwd: string }
export type ServerLaunch = (StdioLaunch | HttpDeclaration) & { optional?: Optional }

/** Variables that fell back to their defaults, and for which the user may enter a secret instead. */
interface Optional {
  names: string[]
  /** The values of `env` or `headers` that hold them, as they were declared. */
  texts: Variables
  /** The other variables in those texts. */
  given: Variables
}

/** Throws a Failure that names what is wrong with the entry. */
export function resolveLaunch(entry: Declared, environment: Readonly<Variables>, home: string): ServerLaunch {
  const { declaration, workspace } = entry
  const expand = (text: string): string => expandEnvironment(text, environment)
  const expandAll = (variables: Variables): Variables =>
    Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, expand(value)]))
  if (declaration.transport === 'http')
    return checkHttp({
      ...declaration,
      ...optionalIn(declaration.headers, environment),
      url: expand(declaration.url),
      headers: expandAll(declaration.headers),
      ...(declaration.oauth && { oauth: mapOAuthTexts(declaration.oauth, expand) }),
    })

  if (workspace && !declaration.confined)
    throw broken("A workspace's server always runs confined. To run it unconfined, add it to settings.json.")
  const asArgument = (text: string): string => {
    const expanded = expandHome(expand(text), home)
    const secret = secretsIn(expanded).find(({ kind }) => kind === 'secret')?.name
    if (!secret) return expanded
    const listing = variablesIn(text).includes(secret) ? ' You can also list it in allowlist.env.' : ''
    throw broken(
      `${secret} would show in the process list. Pass \${secretFile:${secret}}, or \${secretArgument:${secret}} if the server takes it no other way.${listing}`,
    )
  }
  // A path is checked and pinned before anything that the user enters is filled in.
  const asPath = (text: string): string => {
    const expanded = expandHome(expand(text), home)
    const entered = secretsIn(expanded)[0]?.name
    if (!entered) return expanded
    const listing = variablesIn(text).includes(entered) ? ', or list it in allowlist.env' : ''
    throw broken(`${entered} is part of a path, which cannot be entered later. Write its value${listing}.`)
  }
  const place = (key: string, text: string, real: (path: string) => string | null): string => {
    const path = resolve(workspace ?? home, asPath(text))
    const found = real(path)
    if (!found) throw broken(`"${key}" names ${path}, which does not exist.`)
    if (workspace && !isInside(found, workspace)) throw broken(`"${key}" is outside the workspace: ${found}.`)
    return found
  }

  const cwd = place('cwd', declaration.cwd ?? '.', realFolder)
  const envFile =
    declaration.envFile &&
    place('envFile', declaration.envFile, (path) => (isFile(path) ? realpathSync.native(path) : null))
  const env = { ...(envFile ? readEnvFile(envFile) : {}), ...expandAll(declaration.env) }
  const name = asPath(declaration.command)
  const command = findProgram(name, cwd, env.PATH ?? environment.PATH ?? '')
  if (!command) {
    if (name.includes('/') && isFile(resolve(cwd, name)))
      throw broken(`${resolve(cwd, name)} is not executable. Run chmod +x on it, or name its interpreter.`)
    const hint = /\s/.test(name) ? ' Arguments belong in "args".' : ''
    throw broken(`There is no executable "${name}"${name.includes('/') ? '' : ' on the PATH'}.${hint}`)
  }
  checkInterpreter(command)
  const args = declaration.args.map(asArgument)
  return { ...declaration, ...optionalIn(declaration.env, environment), command, args, cwd, env, envFile }
}

function optionalIn(variables: Variables, environment: Readonly<Variables>): { optional?: Optional } {
  const texts = Object.entries(variables).filter(([, text]) => defaultedIn(text, environment).length > 0)
  if (texts.length === 0) return {}
  const used = texts.flatMap(([, text]) => variablesIn(text))
  return {
    optional: {
      names: texts.flatMap(([, text]) => defaultedIn(text, environment)),
      texts: Object.fromEntries(texts),
      given: Object.fromEntries(Object.entries(environment).filter(([name]) => used.includes(name))),
    },
  }
}

/** Puts a secret's placeholder in place of the default, for each optional variable that the user has entered. */
export function withOptional(launch: ServerLaunch, entered: ReadonlyMap<string, string>): ServerLaunch {
  if (!launch.optional) return launch
  const { names, texts, given } = launch.optional
  const secrets = names.filter((name) => entered.has(name)).map((name) => [name, `\${secret:${name}}`])
  const environment = { ...given, ...Object.fromEntries(secrets) }
  const values = Object.fromEntries(
    Object.entries(texts).map(([name, text]) => [name, expandEnvironment(text, environment)]),
  )
  return launch.transport === 'http'
    ? { ...launch, headers: { ...launch.headers, ...values } }
    : { ...launch, env: { ...launch.env, ...values } }
}

/** The system reports a missing interpreter as if the script itself were missing. */
function checkInterpreter(script: string): void {
  const [, interpreter] = /^#![ \t]*(\/[^ \t]+)/.exec(firstLineOf(script)) ?? []
  if (!interpreter || isFile(interpreter)) return
  if (interpreter.endsWith('\r')) throw broken(`${script} has Windows line ends. Save it with LF.`)
  throw broken(`The first line of ${script} names ${interpreter}, which does not exist.`)
}

function checkHttp(launch: HttpDeclaration): HttpDeclaration {
  const url = URL.parse(fillSecrets(launch.url, () => 'secret'))
  if (!url || !/^https?:$/.test(url.protocol)) throw broken('"url" must start with http:// or https://.')
  if (url.username || url.password) throw broken('"url" holds a password. Put it in "headers".')
  if (
    textsOf(launch)
      .flatMap(secretsIn)
      .some(({ kind }) => kind === 'secretFile')
  )
    throw broken(`An HTTP server cannot read a file. Use \${secret:NAME}.`)
  return launch
}

function textsOf({ url, headers, oauth }: HttpDeclaration): string[] {
  const { clientId = '', clientSecret = '' } = oauth || {}
  return [url, ...Object.values(headers), clientId, clientSecret]
}

const LEAST_EXPOSED_FIRST = [
  ['input', 'value'],
  ['secretFile', 'file'],
  ['secret', 'environment'],
  ['secretArgument', 'argument'],
] as const

/** Each secret that it needs, with the most exposed way in which it is passed. */
export function secretsOf(launch: ServerLaunch): Map<string, SecretUse> {
  const isHttp = launch.transport === 'http'
  const texts = isHttp ? textsOf(launch) : [...launch.args, ...Object.values(launch.env)]
  const uses = new Map<string, SecretUse>()
  const found = texts.flatMap(secretsIn)
  // The first pass keeps the order in which the declaration names them.
  for (const { name } of found) uses.set(name, 'value')
  for (const [kind, use] of LEAST_EXPOSED_FIRST)
    for (const { name } of found.filter((each) => each.kind === kind))
      uses.set(name, isHttp ? 'request' : use)
  return uses
}
