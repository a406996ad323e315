import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { knownApps } from '../../core/client-configs/apps.ts'
import { scratchPaths } from '../../core/gate/gate.fixture.ts'
import { Notices } from '../../core/health/notices.ts'
import { Seals } from '../../core/keychain/seals.ts'
import { Configs } from './configs.ts'
import { Progress } from './progress.ts'

const ORIGINAL = '{\n  "mcpServers": {\n    "a": { "env": { "KEY": "hunter2" } } // mine\n  }\n}\n'

function setUp({ paths = scratchPaths(), env = {} } = {}) {
  const events = []
  const audit = { record: (entry) => events.push(entry), note: (entry) => events.push(entry) }
  const seals = new Seals(paths.data, { bytes: Buffer.alloc(32), isNew: true }, new Notices())
  const configs = new Configs({ audit, progress: new Progress(seals), backups: join(paths.data, 'backups') })
  const apps = knownApps({ ...paths, platform: 'linux', env })
  const app = apps.find(({ id }) => id === 'cursor')
  const write = (text, path = app.path) => {
    fs.mkdirSync(dirname(path), { recursive: true })
    fs.writeFileSync(path, text)
  }
  const read = () => fs.readFileSync(app.path, 'utf8')
  const make = async (action, target = app) =>
    configs.change(target, action, (await configs.preview(target, action)).hash, 'the test')
  const states = async () =>
    Object.fromEntries(
      await Promise.all(apps.map(async (each) => [each.id, (await configs.describe(each)).state])),
    )
  return { paths, events, audit, configs, apps, app, write, read, make, states }
}

test('a linked config is changed in place with its mode, backed up privately, and its secrets are not recorded', async () => {
  const { paths, events, configs, app, write, read, make } = setUp()
  const target = join(paths.home, 'dotfiles/mcp.json')
  write(ORIGINAL, target)
  fs.chmodSync(target, 0o664)
  fs.mkdirSync(dirname(app.path))
  fs.symlinkSync(target, app.path)
  expect(await configs.preview(app, 'connect')).toMatchObject({
    target,
    diff: expect.stringMatching(/\+ +"drawbridge"/),
  })
  expect(read()).toBe(ORIGINAL)

  const backup = await make('connect')
  expect(app.format.entryOf(read())).toEqual({ command: paths.cli, args: ['connect'] })
  expect(fs.readlinkSync(app.path)).toBe(target)
  expect(fs.statSync(target).mode & 0o777).toBe(0o664)
  expect(fs.readFileSync(backup, 'utf8')).toBe(ORIGINAL)
  expect(fs.statSync(backup).mode & 0o777).toBe(0o600)

  await setUp({ paths }).make('undo')
  expect(read()).toBe(ORIGINAL)
  expect(events).toHaveLength(1)
  expect(JSON.stringify(events)).not.toContain('hunter2')
})

test('a client keeps five spare backups, and the one that its Undo needs', async () => {
  const { paths, write, read, make } = setUp()
  write(ORIGINAL)
  for (let round = 0; round < 4; round++) for (const action of ['connect', 'undo']) await make(action)
  await make('connect')
  expect(fs.readdirSync(join(paths.data, 'backups'))).toHaveLength(6)
  await make('undo')
  expect(read()).toBe(ORIGINAL)
})

test('a file that changed after it was shown is left alone', async () => {
  const { configs, app, write, read } = setUp()
  write(ORIGINAL)
  const { hash } = await configs.preview(app, 'connect')
  write(`${ORIGINAL}// later`)
  await expect(configs.change(app, 'connect', hash, 'the test')).rejects.toMatchObject({ code: 'conflict' })
  expect(read()).toBe(`${ORIGINAL}// later`)
})

test('a change that cannot be recorded is not made', async () => {
  const { audit, write, read, make } = setUp()
  write(ORIGINAL)
  audit.record = () => {
    throw new Error('The disk is full.')
  }
  await expect(make('connect')).rejects.toThrow('full')
  expect(read()).toBe(ORIGINAL)
})

test('after the client has rewritten its file, Undo brings back the earlier entry and keeps the rest', async () => {
  const { write, read, make, states } = setUp()
  write('{ "mcpServers": { "drawbridge": { "command": "old" } } }')
  expect((await states()).cursor).toBe('outdated')
  await make('connect')
  write(JSON.stringify({ ...JSON.parse(read()), starts: 2 }, null, 4))
  await make('undo')
  expect(JSON.parse(read())).toEqual({ mcpServers: { drawbridge: { command: 'old' } }, starts: 2 })
})

test('updating an entry keeps what the user has added to it', async () => {
  const { app, write, read, make } = setUp()
  write('{ "mcpServers": { "drawbridge": { "command": "old", "enabled": false, "timeout": 90 } } }')
  await make('connect')
  expect(JSON.parse(read()).mcpServers.drawbridge).toEqual({ ...app.entry, timeout: 90 })
})

test('Undo removes a file that Drawbridge made, but never one whose backup is lost', async () => {
  const { app, write, read, make } = setUp()
  expect(await make('connect')).toBeNull()
  await make('undo')
  expect(fs.existsSync(app.path)).toBe(false)

  write(ORIGINAL)
  fs.rmSync(await make('connect'))
  await make('undo')
  expect(read()).toBe(ORIGINAL)
})

test('with one config broken and others missing, the other clients are still set up', async () => {
  const paths = scratchPaths()
  const { apps, write, read, make, states } = setUp({ paths, env: { PATH: join(paths.home, 'bin') } })
  write('{ "mcpServers": ')
  write('', join(paths.home, 'bin/codex'))
  expect(await states()).toMatchObject({ cursor: 'broken', codex: 'found', vscode: 'absent' })
  const results = await Promise.allSettled(apps.map((app) => make('connect', app)))
  expect(results.flatMap(({ reason }) => reason?.message ?? [])).toEqual([
    expect.stringContaining('mcp.json was left alone: line 1'),
  ])
  expect(Object.values(await states()).filter((state) => state === 'configured')).toHaveLength(5)
  expect(read()).toBe('{ "mcpServers": ')
})

test.each([
  ['not UTF-8', (path) => fs.writeFileSync(path, Buffer.from('\uFEFF{}', 'utf16le'))],
  ['a link to a file that does not exist', (path) => fs.symlinkSync('gone', path)],
  ['not a regular file', (path) => fs.mkdirSync(path)],
  ['larger than 16 MB', (path) => fs.writeFileSync(path, Buffer.alloc(17 * 2 ** 20, ' '))],
  ['nested too deeply', (path) => fs.writeFileSync(path, '['.repeat(100_000))],
])('a config that is %s is refused with that cause', async (cause, create) => {
  const { app, make } = setUp()
  fs.mkdirSync(dirname(app.path))
  create(app.path)
  await expect(make('connect')).rejects.toThrow(cause)
})

test.skipIf(process.getuid() === 0)('a read-only config is not replaced', async () => {
  const { app, write, read, make } = setUp()
  write(ORIGINAL)
  fs.chmodSync(app.path, 0o444)
  await expect(make('connect')).rejects.toThrow('permissions')
  expect(read()).toBe(ORIGINAL)
})

test('Claude Desktop is to be quit first, and on macOS cannot start a Drawbridge that is in Downloads', async () => {
  const { paths, configs } = setUp()
  const cautions = async (platform, folder) => {
    const [desktop] = knownApps({
      home: paths.home,
      cli: join(paths.home, folder, 'drawbridge'),
      platform,
      env: {},
    })
    return (await configs.describe(desktop)).cautions
  }
  const quit = expect.stringContaining('Quit Claude Desktop')
  expect(await cautions('darwin', 'Downloads/app')).toEqual([quit, expect.stringContaining('in Downloads')])
  expect(await cautions('darwin', 'code')).toEqual([quit])
  expect(await cautions('linux', 'Downloads/app')).toEqual([quit])
})
