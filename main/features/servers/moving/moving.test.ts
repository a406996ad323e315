import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { knownApps } from '../../../core/client-configs/apps.ts'
import { startWorld, writeIn } from '../servers.fixture.ts'
import { SecretLifter } from './lift-secrets.ts'

beforeEach(() => {
  for (const name of ['XDG_CONFIG_HOME', 'CODEX_HOME', 'CLAUDE_CONFIG_DIR']) vi.stubEnv(name, '')
})
afterEach(() => vi.unstubAllEnvs())

const TOKEN = 'tiger-lily-4711'
/** Each waits for a value that nobody enters, so that nothing starts and nothing is contacted. */
const WAITING = 'http://127.0.0.1:9/${secret:never}'
const CONFIGS = {
  'claude-desktop': `{"mcpServers":{"desk":{"url":"${WAITING}/desk"}},"theme":"dark"}`,
  'claude-code': `{\n  "numStartups": 4,\n  "projects": {\n    "/work": {\n      "mcpServers": {\n        "local": { "type": "sse", "url": "${WAITING}/local" }\n      }\n    }\n  }\n}`,
  cursor: `\uFEFF{\r\n\t// Mine.\r\n\t"mcpServers": {\r\n\t\t"off": { "command": "x", "disabled": true },\r\n\t\t// For work.\r\n\t\t"issues": {\r\n\t\t\t"url": "${WAITING}/issues", // inside\r\n\t\t\t"headers": { "Authorization": "Bearer ${TOKEN}" },\r\n\t\t}, // beside\r\n\t},\r\n}\r\n`,
  vscode: `{\n  "inputs": [{ "id": "pin", "password": true }],\n  "servers": {\n    "io.github/code": { "command": "node", "args": ["\${input:pin}", "\${input:org}"] }\n  }\n}\n`,
  codex: `model = "o3" # mine\n\n# Docs.\n[mcp_servers."my.docs"]\nurl = "${WAITING}/docs"\n# inside\nbearer_token_env_var = "DOCS"\ntool_timeout_sec = 9\n\n[mcp_servers."my.docs".http_headers]\nX-Api-Key = "${TOKEN}"\n\n# Next.\n[history]\npersistence = "none"\n`,
  opencode: `{\n  "mcp": {\n    "open": { "type": "local", "command": ["node", "a"], "environment": { "K": "{env:K}" } }\n  }\n}\n`,
}

function withConfigs(configs, world = startWorld()) {
  const apps = knownApps({ ...world.paths, env: {} })
  const pathOf = (id) => apps.find((app) => app.id === id).path
  const save = (id, text) => writeIn('/', pathOf(id), text)
  for (const [id, text] of Object.entries(configs)) save(id, text)
  const preview = (choices = {}) => world.send('move.preview', { choices })
  return {
    ...world,
    pathOf,
    save,
    preview,
    read: (id) => readFileSync(pathOf(id), 'utf8'),
    move: async (choices = {}) => world.send('move.make', { choices, hash: (await preview(choices)).hash }),
    undo: () => world.send('move.undo', { id: world.state().serverMoves[0].id }),
  }
}

test("all six clients' servers move with one diff, and after a restart Undo gives back every byte", async () => {
  const first = withConfigs(CONFIGS)
  const preview = await first.preview()
  expect(JSON.stringify(preview)).not.toContain(TOKEN)
  expect(preview.diffs).toHaveLength(7)
  expect(preview.servers.find(({ name }) => name === 'off').obstacle).toContain('turned off')
  expect(preview.servers.find(({ name }) => name === 'my.docs').notes).toContain(
    'Not carried over: tool_timeout_sec.',
  )
  await first.move()

  expect(first.settings.current.mcpServers).toMatchObject({
    desk: { type: 'http' },
    local: { type: 'sse' },
    issues: { headers: { Authorization: 'Bearer ${secret:Authorization}' } },
    code: { args: ['${secretArgument:pin}', '${input:org}'] },
    'my-docs': { headers: { Authorization: 'Bearer ${env:DOCS}', 'X-Api-Key': '${secret:X-Api-Key}' } },
    open: { command: 'node', args: ['a'], env: { K: '${env:K}' } },
  })
  expect([...first.stored.values()]).toEqual([TOKEN, TOKEN])
  for (const id of Object.keys(CONFIGS)) expect(first.read(id)).toMatch(/drawbridge/)
  for (const id of Object.keys(CONFIGS)) expect(first.read(id)).not.toMatch(/tiger|never|"node"/)
  expect(first.read('cursor')).toMatch(/Mine\..*For work\..*beside/s)
  expect(first.read('codex')).toMatch(/# mine.*# Docs\..*# Next\./s)
  expect(readFileSync(first.paths.settings, 'utf8') + JSON.stringify(first.audit.events)).not.toContain(TOKEN)

  const second = withConfigs({}, await first.restart())
  await second.undo()
  for (const [id, text] of Object.entries(CONFIGS)) expect(second.read(id)).toBe(text)
  expect([second.settings.current.mcpServers, second.stored.size]).toEqual([{}, 0])
  expect(readdirSync(join(second.paths.data, 'config-backups'))).toEqual([])
})

test('a moved server runs with its secrets, and one that two clients share is hosted once', async () => {
  const world = withConfigs({})
  const kid = {
    command: 'node',
    args: [join(world.shop, 'server.mjs'), '--token', 'pass-on-4711'],
    env: { API_KEY: TOKEN },
  }
  world.save('cursor', { mcpServers: { kid } })
  world.save('vscode', { servers: { kid } })
  await world.move()
  await world.until('running')
  const { env, argv } = JSON.parse(await world.use('kid__environment'))
  expect([env.API_KEY, argv.at(-1), world.state().servers.length]).toEqual([TOKEN, 'pass-on-4711', 1])
})

test('Undo keeps what was saved since, and puts back the comments inside each entry', async () => {
  const world = withConfigs(CONFIGS)
  await world.move()
  const edits = {
    cursor: (text) => `${text}// Later.\r\n`,
    codex: (text) => `${text.replace('# Docs.', '# Reworded.')}\n[mcp_servers.new]\ncommand = "new"\n`,
    'claude-code': (text) => JSON.stringify({ ...parse(text), projects: undefined, numStartups: 5 }),
    opencode: (text) => text.replace('"mcp": {', '"mcp": { "open": { "command": ["mine"] },'),
  }
  for (const [id, edit] of Object.entries(edits)) world.save(id, edit(world.read(id)))
  rmSync(world.pathOf('vscode'))
  world.settings.set(['mcpServers', 'desk', 'idleTimeoutMs'], 0, 'the user')

  const readable = world.read('claude-desktop')
  world.save('claude-desktop', '{ "half')
  await expect(world.undo()).rejects.toThrow('claude_desktop_config.json was left alone: line 1')
  world.save('claude-desktop', readable)
  await world.undo()

  expect(world.read('cursor')).toBe(edits.cursor(CONFIGS.cursor))
  expect(world.read('vscode')).toBe(CONFIGS.vscode)
  for (const line of edits.codex(CONFIGS.codex).split('\n')) expect(world.read('codex')).toContain(line)
  expect(world.read('codex')).not.toContain('drawbridge')
  expect(parse(world.read('claude-code'))).toMatchObject({ ...parse(CONFIGS['claude-code']), numStartups: 5 })
  expect(parse(world.read('opencode')).mcp).toEqual({ open: { command: ['mine'] } })
  expect(Object.keys(world.settings.current.mcpServers)).toEqual(['desk'])
  expect(world.notices.list().at(-1).lines).toEqual([
    expect.stringContaining('opencode has another “open”'),
    expect.stringContaining('You have edited “desk”'),
  ])
  expect(readdirSync(join(world.paths.data, 'config-backups'))).toHaveLength(1)
})

test('what may not work confined, or would allow more, stays unless the user says otherwise', async () => {
  const world = withConfigs({
    codex: 'mcp_servers = { inline = { command = "node" } }',
    opencode: '{ "mcp": ',
  })
  world.save('cursor', {
    mcpServers: {
      box: { command: 'docker', args: ['run', 'image'] },
      notes: { command: 'node', args: ['${input:x}', join(world.paths.home, 'blog')] },
      few: { url: WAITING, disabledTools: ['delete'] },
      away: { command: 'node', cwd: '~/blog' },
      here: { command: 'node', args: ['${workspaceFolder}/a.js'] },
    },
  })
  const { servers, cautions, diffs } = await world.preview()
  expect(servers).toMatchObject([
    { choice: 'stay', needsUnconfined: expect.stringContaining('container') },
    { choice: 'stay', needsUnconfined: 'It uses ~/blog, which is in no allowed folder.' },
    {
      choice: 'stay',
      notes: expect.arrayContaining([expect.stringContaining('holds some of its tools back')]),
    },
    { choice: 'stay', needsUnconfined: 'It works in ~/blog, which is in no allowed folder.' },
    { choice: 'stay', obstacle: expect.stringContaining('follows the project') },
  ])
  expect([cautions, diffs]).toEqual([
    [expect.stringContaining('tables'), expect.stringContaining('not valid JSON')],
    [],
  ])
  await world.move({ [servers[1].key]: 'unconfined' })
  expect(world.settings.current.mcpServers).toEqual({ notes: expect.objectContaining({ confined: false }) })
})

test('nothing moves if a server changed after it was shown, or if a step fails', async () => {
  const world = withConfigs({ cursor: CONFIGS.cursor })
  const { hash } = await world.preview()
  world.save('cursor', CONFIGS.cursor.replace('/issues', '/other'))
  await expect(world.send('move.make', { choices: {}, hash })).rejects.toThrow('changed since')

  world.save('cursor', CONFIGS.cursor)
  writeIn('/', world.paths.settings, '{ "half')
  await expect(world.move()).rejects.toThrow(/mend settings.json first.*Nothing was moved/)
  expect([world.read('cursor'), world.stored.size, world.state().serverMoves]).toEqual([
    CONFIGS.cursor,
    0,
    [],
  ])
})

test('a crash at any step of a move loses no server and no secret, and Undo clears up', async () => {
  const configs = { cursor: CONFIGS.cursor, codex: CONFIGS.codex }
  const textsIn = (world) => Object.fromEntries(Object.keys(configs).map((id) => [id, world.read(id)]))
  async function undoAfterRestart(crashed) {
    const world = withConfigs({}, await crashed.restart())
    await world.undo()
    expect([textsIn(world), world.settings.current.mcpServers]).toEqual([configs, {}])
    return world
  }

  // The move never gets past its first secret.
  const first = withConfigs(configs)
  first.keychain.set = vi.fn(() => new Promise(() => {}))
  void first.move()
  await expect.poll(() => first.keychain.set).toHaveBeenCalled()
  expect(textsIn(first)).toEqual(configs)
  const second = await undoAfterRestart(first)

  const atSettingsEdit = []
  second.settings.changed.on(() => atSettingsEdit.push([textsIn(second), [...second.stored.values()]]))
  await second.move()
  expect(atSettingsEdit[0]).toEqual([configs, [TOKEN, TOKEN]])
  // As after a crash between the two clients' configs.
  second.save('codex', configs.codex)
  expect((await undoAfterRestart(second)).stored.size).toBe(0)
})

test('Undo keeps a server whose secret was replaced, since nothing else has the new one', async () => {
  const world = withConfigs({ cursor: CONFIGS.cursor })
  await world.move()
  await world.until('needs-secret', 'issues')
  const secret = { name: 'Authorization', value: 'rotated-0815', mayEnterEnvironment: false }
  await world.send('server.setSecret', { id: world.server('issues').id, ...secret })
  await world.undo()
  expect([world.read('cursor'), [...world.stored.values()]]).toEqual([CONFIGS.cursor, ['rotated-0815']])
})

test('a move that cannot be listed leaves no backup with secrets behind', async () => {
  const world = withConfigs({ cursor: CONFIGS.cursor })
  mkdirSync(join(world.paths.data, 'server-moves.json'))
  await expect(world.move()).rejects.toThrow('Cannot write server-moves.json')
  expect(readdirSync(join(world.paths.data, 'config-backups'))).toEqual([])
})

test('without the keychain, nothing moves', async () => {
  const world = withConfigs({ cursor: CONFIGS.cursor }, startWorld({ key: null }))
  await expect(world.move()).rejects.toThrow('needs the keychain')
  expect(world.read('cursor')).toBe(CONFIGS.cursor)
})

test('secrets are told from other values by their names and shapes', () => {
  const lifter = new SecretLifter()
  const plain = { LOG: 'debug', USE_AUTH: 'true', APP_CREDENTIALS: '/home/ann/key.json', TOKEN: '${env:T}' }
  expect(lifter.inVariables({ ...plain, DB: 'postgres://ann:hunter22@db/shop' })).toEqual({
    ...plain,
    DB: '${secret:DB}',
  })
  expect(
    lifter.inArguments(['-y', 'pkg', '--api-key=abc123def', '-e', 'A_TOKEN=abc456def', '--port', '80']),
  ).toEqual([
    '-y',
    'pkg',
    '--api-key=${secretArgument:api-key}',
    '-e',
    'A_TOKEN=${secretArgument:A_TOKEN}',
    '--port',
    '80',
  ])
  expect(lifter.inUrl(`https://a.example/s/${'x1'.repeat(20)}/mcp?profile=me&apiKey=abc789def`)).toBe(
    'https://a.example/s/${secret:address}/mcp?profile=me&apiKey=${secret:apiKey}',
  )
})
