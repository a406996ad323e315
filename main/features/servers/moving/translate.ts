// From a server's entry in a client's config to an entry for settings.json.
import { isAbsolute } from 'node:path'
import { z } from 'zod'
import type { AppId } from '../../../../preload/contract/onboarding.ts'
import { broken, type Declaration, readDeclaration } from '../declarations/declaration.ts'
import { type Dialect, translator } from '../declarations/variables.ts'
import type { RawEntry } from '../editing/form.ts'
import { SecretLifter } from './lift-secrets.ts'

export interface Translated {
  entry: RawEntry
  /** The values that its new placeholders stand for. */
  secrets: Record<string, string>
  /** The client's keys that have no counterpart. */
  leftOut: string[]
}

interface Context {
  app: AppId
  home: string
  project: string | null
  passwords: readonly unknown[]
}

const DIALECTS: Partial<Record<AppId, Dialect>> = { 'claude-code': 'shell', opencode: 'opencode' }
const CARRIED =
  'type transport command args cwd env environment envFile url headers oauth enabled disabled'.split(' ')
const OPEN_PROJECT = /\$\{(workspace(Folder|Root)\w*|CLAUDE_PROJECT_DIR)\}/

const texts = z.record(z.string(), z.string())
const codexSchema = z.looseObject({
  env: z.record(z.string(), z.unknown()).optional(),
  env_vars: z.array(z.string()).default([]),
  http_headers: texts.default({}),
  env_http_headers: texts.default({}),
  bearer_token_env_var: z.string().optional(),
  startup_timeout_sec: z.number().optional(),
})

/** Throws a Failure that says why the server cannot be moved. */
export function translate(given: unknown, { app, home, project, passwords }: Context): Translated {
  const raw = app === 'codex' ? fromCodex(given) : given
  const spell = translator(DIALECTS[app] ?? 'editor', project ?? home, home, passwords)
  const declaration = readDeclaration(raw, (text, place) => {
    const [variable] = OPEN_PROJECT.exec(text) ?? []
    if (variable && !project)
      throw broken(`It uses ${variable}, which follows the project that is open in the client.`)
    return spell(text, place)
  })
  if (!declaration) throw broken('It is turned off in its file.')
  const lifter = new SecretLifter()
  const entry = entryOf(declaration, lifter, project)
  const { startTimeoutMs } = raw as RawEntry
  return {
    entry: JSON.parse(JSON.stringify({ ...entry, startTimeoutMs })),
    secrets: lifter.secrets,
    leftOut: Object.keys(raw as RawEntry).filter((key) => !CARRIED.includes(key) && key !== 'startTimeoutMs'),
  }
}

function entryOf(declaration: Declaration, lifter: SecretLifter, project: string | null): RawEntry {
  const unlessEmpty = (values: object): object | undefined =>
    Object.keys(values).length > 0 ? values : undefined
  if (declaration.transport === 'http') {
    const { url, headers, isSse, oauth } = declaration
    return {
      type: isSse ? 'sse' : 'http',
      url: lifter.inUrl(url),
      headers: unlessEmpty(lifter.inVariables(headers)),
      oauth: oauth && {
        ...oauth,
        ...(oauth.clientSecret && lifter.inVariables({ clientSecret: oauth.clientSecret })),
      },
    }
  }
  const { command, args, cwd, env, envFile } = declaration
  if (!project && [command, ...args].some((word) => /^\.\.?(\/|$)/.test(word)) && !isAbsolute(cwd ?? ''))
    throw broken('It names a path from the folder that the client is started in. Write the whole path first.')
  return {
    command,
    args: unlessEmpty(lifter.inArguments(args)),
    env: unlessEmpty(lifter.inVariables(env)),
    envFile: envFile ?? undefined,
    cwd: cwd ?? project ?? undefined,
    folders: project ? [project] : undefined,
  }
}

function fromCodex(given: unknown): RawEntry {
  const { data, error } = codexSchema.safeParse(given)
  if (!data) throw broken(`"${error.issues[0]?.path.join('.') || 'The entry'}" is not as Codex documents it.`)
  const {
    env,
    env_vars,
    http_headers,
    env_http_headers,
    bearer_token_env_var,
    startup_timeout_sec,
    ...rest
  } = data
  const fromEnvironment = (pairs: string[][]): RawEntry =>
    Object.fromEntries(pairs.map(([name, variable]) => [name, `\${env:${variable}}`]))
  return {
    ...rest,
    env: { ...fromEnvironment(env_vars.map((name) => [name, name])), ...env },
    headers: {
      ...http_headers,
      ...fromEnvironment(Object.entries(env_http_headers)),
      ...(bearer_token_env_var && { Authorization: `Bearer \${env:${bearer_token_env_var}}` }),
    },
    // Only a longer wait is carried over, since a sandbox's first download is slower than the client's own.
    ...((startup_timeout_sec ?? 0) > 60 && {
      startTimeoutMs: Math.round(Math.min(startup_timeout_sec ?? 0, 600) * 1000),
    }),
  }
}
