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
import { expandEnvironment, fillSecrets, secretsIn } from './variables.ts'

/** `command` and `cwd` are absolute, and `env` includes the env file's. */
export type StdioLaunch = StdioDeclaration & { cwd: string }
export type ServerLaunch = StdioLaunch | HttpDeclaration

/** Throws a Failure that names what is wrong with the entry. */
export function resolveLaunch(entry: Declared, environment: Readonly<Variables>, home: string): ServerLaunch {
  const { declaration, workspace } = entry
  const expand = (text: string): string => expandEnvironment(text, environment)
  const expandAll = (variables: Variables): Variables =>
    Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, expand(value)]))
  if (declaration.transport === 'http')
    return checkHttp({
      ...declaration,
      url: expand(declaration.url),
      headers: expandAll(declaration.headers),
      ...(declaration.oauth && { oauth: mapOAuthTexts(declaration.oauth, expand) }),
    })

  if (workspace && !declaration.confined)
    throw broken("A workspace's server always runs confined. To run it unconfined, add it to settings.json.")
  const inPlainSight = (text: string): string => {
    const expanded = expandHome(expand(text), home)
    const secret = secretsIn(expanded).find(({ isFile }) => !isFile)?.name
    if (!secret) return expanded
    throw broken(
      `${secret} would show in the process list. Write its value, pass \${secretFile:${secret}}, or list it in allowlist.env.`,
    )
  }
  const place = (key: string, text: string, real: (path: string) => string | null): string => {
    const path = resolve(workspace ?? home, inPlainSight(text))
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
  const name = inPlainSight(declaration.command)
  const command = findProgram(name, cwd, env.PATH ?? environment.PATH ?? '')
  if (!command) {
    if (name.includes('/') && isFile(resolve(cwd, name)))
      throw broken(`${resolve(cwd, name)} is not executable. Run chmod +x on it, or name its interpreter.`)
    const hint = /\s/.test(name) ? ' Arguments belong in "args".' : ''
    throw broken(`There is no executable "${name}"${name.includes('/') ? '' : ' on the PATH'}.${hint}`)
  }
  checkInterpreter(command)
  return { ...declaration, command, args: declaration.args.map(inPlainSight), cwd, env, envFile }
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
      .some(({ isFile }) => isFile)
  )
    throw broken(`An HTTP server cannot read a file. Use \${secret:NAME}.`)
  return launch
}

function textsOf({ url, headers, oauth }: HttpDeclaration): string[] {
  const { clientId = '', clientSecret = '' } = oauth || {}
  return [url, ...Object.values(headers), clientId, clientSecret]
}

/** Each secret that it needs, with the most exposed way in which it is passed. */
export function secretsOf(launch: ServerLaunch): Map<string, SecretUse> {
  const isHttp = launch.transport === 'http'
  const texts = isHttp ? textsOf(launch) : [...launch.args, ...Object.values(launch.env)]
  const uses = new Map<string, SecretUse>()
  for (const { name, isFile } of texts.flatMap(secretsIn)) {
    if (!isFile) uses.set(name, isHttp ? 'request' : 'environment')
    else if (!uses.has(name)) uses.set(name, 'file')
  }
  return uses
}
