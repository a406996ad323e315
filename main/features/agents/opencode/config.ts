// What a run's opencode is told. Of the user's own configuration it gets the choice of models and the
// permission rules, and none of the servers, plugins or commands.
import { dirname, join, resolve } from 'node:path'
import { parse } from 'jsonc-parser'
import { z } from 'zod'
import { readSmallFile } from '../../../core/confinement/git-layout.ts'
import { expandHome } from '../../../core/host/paths.ts'

export const PASSWORD_VARIABLE = 'OPENCODE_SERVER_PASSWORD'
export const CONFIG_FOLDER = '.config/opencode'

const FILES = ['config.json', 'opencode.json', 'opencode.jsonc']
const KEPT = ['model', 'small_model', 'provider', 'enabled_providers', 'disabled_providers', 'permission']
const LOOPBACK = ['localhost', '127.0.0.1', '0.0.0.0', '[::1]']

export type Config = Record<string, unknown>

const configSchema = z.record(z.string(), z.unknown()).catch({})
const providerSchema = z.object({ options: z.object({ baseURL: z.string() }) })

function parseConfig(text: string): Config {
  return configSchema.parse(parse(text.trimStart(), [], { allowTrailingComma: true }))
}

/** @param env What commands get, which may name one more file. */
export function readModelSettings(home: string, env: Readonly<Record<string, string>>): Config {
  const files = FILES.map((name) => join(home, CONFIG_FOLDER, name))
  if (env.OPENCODE_CONFIG) files.push(resolve(home, env.OPENCODE_CONFIG))
  const configs = files.map((file) => {
    const kept = Object.entries(parseConfig(readSmallFile(file))).filter(([key]) => KEPT.includes(key))
    // A key may be kept in a file of its own, which the run cannot see.
    const text = JSON.stringify(Object.fromEntries(kept)).replace(/\{file:([^}"]+)\}/g, (_, path) =>
      JSON.stringify(readSmallFile(resolve(dirname(file), expandHome(path, home))).trim()).slice(1, -1),
    )
    return parseConfig(text)
  })
  const providers = configs.map(({ provider }) => configSchema.parse(provider))
  return Object.assign({}, ...configs, { provider: Object.assign({}, ...providers) })
}

/** The ports of the models that the user serves on this machine. */
export function localModelPorts(config: Config, env: Readonly<Record<string, string>>): number[] {
  const providers = [config, parseConfig(env.OPENCODE_CONFIG_CONTENT ?? '')].flatMap(({ provider }) =>
    Object.values(configSchema.parse(provider)),
  )
  return providers.flatMap((entry) => {
    const address = providerSchema.safeParse(entry).data?.options.baseURL ?? ''
    const url = URL.parse(address.replace(/\{env:(\w+)\}/g, (_, name) => env[name] ?? ''))
    if (!url || !LOOPBACK.includes(url.hostname)) return []
    return [Number(url.port) || (url.protocol === 'https:' ? 443 : 80)]
  })
}

/**
 * A plugin that takes the password out of what /proc shows, and out of the commands that the model runs.
 * It must stay in `process.env`: opencode reads it there later, and without it serves everyone.
 */
export const PASSWORD_PLUGIN = `import { closeSync, openSync, readFileSync, writeSync } from 'node:fs'
const name = '${PASSWORD_VARIABLE}'
const password = Buffer.from(process.env[name])
process.env[name] = password.toString()
try {
  const offset = readFileSync('/proc/self/environ').indexOf(password)
  const start = Number(readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ')[47])
  const memory = openSync('/proc/self/mem', 'r+')
  if (offset >= 0) writeSync(memory, Buffer.alloc(password.length), 0, password.length, start + offset)
  closeSync(memory)
} catch {}
export const HidePassword = async () => ({ 'shell.env': async (_, { env }) => void (env[name] = '') })
`
