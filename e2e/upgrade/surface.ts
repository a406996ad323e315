// What a program can be written against: tools, settings keys, commands and routes.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { expect } from '@playwright/test'
import { SCRIPTED } from '../fixtures/runs.ts'
import { freePort } from '../support/free-port.ts'

/** What the next recording tries. `connect` is how the client gets its tools, and `disable` comes last. */
export const TRIED = {
  commands: [
    ...['help', '--help', '-h', '--version', '--hidden', 'status', 'status --json', 'doctor'],
    ...['audit export', 'audit export --csv', 'audit verify', 'disable'],
  ],
  routes: [
    'GET /.well-known/oauth-protected-resource/mcp',
    'GET /.well-known/oauth-protected-resource',
    'GET /.well-known/oauth-authorization-server',
    ...['POST /register', 'GET /authorize', 'GET /authorize/status', 'POST /token', 'POST /revoke'],
    ...['POST /mcp', 'GET /mcp', 'DELETE /mcp'],
  ],
}

export const everyGroupOn = async () => ({
  agents: { scripted: SCRIPTED },
  http: { enabled: true, port: await freePort() },
})

/** The keys of a first line of JSON or CSV, or of a whole JSON text. */
function fieldsOf(text: string) {
  const [line] = text.split(/\r?\n/)
  if (line.startsWith('{')) return Object.keys(JSON.parse(line.endsWith('}') ? line : text))
  return /^\uFEFF?\w+(,\w+)+$/.test(line) ? line.split(',') : []
}

export async function readSurface(drawbridge, { client }, tried = TRIED) {
  const list = async () => (await client.listTools()).tools
  await expect
    .poll(async () => (await list()).map(({ name }) => name))
    .toEqual(expect.arrayContaining(['agent_start', 'browser_open', 'gui_act']))
  const tools = Object.fromEntries((await list()).map(({ name, inputSchema }) => [name, inputSchema]))
  const settings = JSON.parse(readFileSync(join(drawbridge.data, 'settings.schema.json'), 'utf8'))

  const routes = {}
  const { url } = (await drawbridge.state()).remoteListener
  for (const route of tried.routes) {
    const [method, path] = route.split(' ')
    const response = await fetch(new URL(path, url), { method })
    routes[route] = { status: response.status, fields: fieldsOf(await response.text()) }
  }
  const commands = {}
  for (const command of tried.commands) {
    const { code, stdout } = await drawbridge.cli(...command.split(' '))
    // `doctor` exits with 1 on a machine that lacks something.
    commands[command] = { code: command === 'doctor' && code === 1 ? 0 : code, fields: fieldsOf(stdout) }
  }
  return { tools, settings, routes, commands }
}

/** The ways in which today's JSON Schema may refuse, or read differently, what the released one took. */
export function narrowings(released, today, at: string): string[] {
  if (today === undefined) return [`${at} is gone`]
  if (typeof released !== 'object' || typeof today !== 'object')
    return released === false || today === true || released === today ? [] : [`${at} is stricter`]
  if (today.anyOf || released.anyOf) {
    const isTaken = (old) => (today.anyOf ?? [today]).some((now) => narrowings(old, now, at).length === 0)
    return (released.anyOf ?? [released]).every(isTaken) ? [] : [`${at} has lost a form`]
  }
  const within = (some, all) => some !== undefined && [some].flat().every((one) => [all].flat().includes(one))
  const keywords = new Set([...Object.keys(today), 'properties', 'default'])
  return [...keywords].flatMap((keyword) => {
    const [old, now] = [released[keyword], today[keyword]]
    const unless = (holds) => (holds ? [] : [`${at}: ${keyword} was ${JSON.stringify(old)}`])
    if (['description', 'title', '$schema'].includes(keyword)) return []
    if (keyword === 'properties' || keyword === 'definitions')
      return Object.keys(old ?? {}).flatMap((key) => narrowings(old[key], now?.[key], `${at}.${key}`))
    if (keyword === 'items' || keyword === 'additionalProperties')
      return narrowings(old ?? {}, now, `${at}[]`)
    if (keyword === 'required') return unless(within(now, old ?? []))
    if (keyword === 'enum' || keyword === 'type') return unless(within(old, now))
    if (/^(min|exclusiveMin)/.test(keyword)) return unless(now <= old)
    if (/^(max|exclusiveMax)/.test(keyword)) return unless(now >= old)
    // An object's default grows with its keys, each of which has a default of its own.
    if (keyword === 'default' && (old === undefined || released.properties)) return []
    return unless(isDeepStrictEqual(old, now))
  })
}
