import { lstatSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { SHOP, scratchPaths, startGate } from '../gate/gate.fixture.ts'
import { isHiddenBy } from '../hide/hide-patterns.ts'
import { allow } from './allow.ts'
import { removeEntry } from './edits.ts'

const SAME_KEY = { bytes: Buffer.alloc(32, 1), isNew: false }
const LOOSE = { ...SHOP, strictApprovals: false }
const textOf = ({ paths }) => readFileSync(paths.settings, 'utf8')
const problemOf = ({ health }) =>
  health.list().find(({ id, state }) => id === 'settings' && state === 'failed')?.detail
function restart(app, options = {}) {
  app.stop()
  return startGate({ paths: app.paths, file: null, key: SAME_KEY, ...options })
}

describe('a change made in the app', () => {
  const TYPED = `\uFEFF// mine\r\n{\r\n\t"strictApprovals": true, // careful\r\n\t"theme": "dark",\r\n\t"allowlist": {\r\n\t\t"commands": [\r\n\t\t\t"ls", // harmless\r\n\t\t\t"make",\r\n\t\t],\r\n\t},\r\n}\r\n`

  test('keeps comments, unknown keys, line ends and the byte order mark', () => {
    const app = startGate({ file: TYPED })
    app.settings.set(['strictApprovals'], false, 'the user')
    expect(textOf(app)).toBe(TYPED.replace('true', 'false'))
    app.settings.edit(removeEntry({ list: 'commands', value: 'make' }), 'the user')
    expect(textOf(app)).toBe(TYPED.replace('true', 'false').replace('\r\n\t\t\t"make",', ''))
  })

  test.each([',', ''])('leaves a comment beside its own entry when another follows (%j)', (comma) => {
    const fileWith = (lines) => `{\n  "allowlist": {\n    "commands": [\n${lines}\n    ]\n  }\n}\n`
    const app = startGate({ file: fileWith(`      "ls"${comma} // harmless`) })
    allow(app.settings, [{ list: 'commands', value: 'make' }], app.paths.home, 'the user')
    expect(textOf(app)).toBe(fileWith(`      "ls", // harmless\n      "make"${comma}`))
  })

  test.each(['a', 'b', 'c'])('removes %s from a list on one line', (value) => {
    const app = startGate({ file: '{"allowlist":{"commands":["a","b","c"]}}' })
    app.settings.edit(removeEntry({ list: 'commands', value }), 'the user')
    expect(JSON.parse(textOf(app)).allowlist.commands).toEqual(
      ['a', 'b', 'c'].filter((kept) => kept !== value),
    )
  })

  test('makes a versioned file if there is none, and lists a folder once under any spelling', () => {
    const app = startGate({ file: null })
    allow(
      app.settings,
      [{ list: 'folders', value: `${app.shop}/`, access: 'read' }],
      app.paths.home,
      'the user',
    )
    allow(
      app.settings,
      [{ list: 'folders', value: '~/blog/../shop', access: 'write' }],
      app.paths.home,
      'the user',
    )
    expect(JSON.parse(textOf(app))).toEqual({ $schema: './settings.schema.json', version: 1, ...SHOP })
  })

  test.each([
    ['http.port', 99_999, 'must be at most 65535.'],
    ['http.port', 'eighty', 'must be a number.'],
    ['http.port', 80.5, 'must be a whole number.'],
    ['http.tunnel', 'on', 'must be "off" or "quick" or "named".'],
    ['http.publicUrl', 'example.test', 'must be an address that starts with https://.'],
    ['audit.maxAgeDays', 0, 'must be at least 1.'],
  ])('is refused in a sentence if %s is %j', (key, value, words) => {
    const app = startGate()
    expect(() => app.settings.set(key.split('.'), value, 'the user')).toThrow(`${key} ${words}`)
    expect(JSON.parse(textOf(app))).toEqual(SHOP)
  })
})

describe('an unreadable file', () => {
  test.each([
    ['{\n  "strictApprovals": false\n  "allowlist": {}\n}', 'line 3, column 3: comma expected'],
    ['{\n  "strictApprovals": "no"\n}', 'line 2, column 22: strictApprovals must be true or false'],
    [
      '{"allowlist": {"folders": [{"path": "shop"}]}}',
      'line 1, column 37: allowlist.folders.0.path must start with / or ~/',
    ],
    ['{"strictApprovals": true, "strictApprovals": false}', 'column 27: "strictApprovals" is given twice'],
    ['{"version": 2, "strictApprovals": false}', 'this release reads version 1 only'],
    ['{\n\u00a0 "version": 1\n}', 'line 2, column 1: invalid symbol U+00A0'],
    [[...'{}'].join('\0'), 'save it as UTF-8'],
    ['['.repeat(200_000), 'nested too deeply'],
    [`${' '.repeat(3_000_000)}{}`, 'larger than 2 MB'],
  ])('means Strict on and the last good allowlist, and is never overwritten (%#)', async (text, problem) => {
    const app = startGate({ file: LOOSE })
    app.save(text)
    await expect.poll(() => problemOf(app)).toContain(problem)
    expect(() => app.settings.set(['strictApprovals'], false, 'the user')).toThrow(/mend settings.json first/)
    const again = restart(app)
    for (const { settings } of [app, again])
      expect([settings.current.strictApprovals, settings.folders.length]).toEqual([true, 1])
    expect(textOf(app)).toBe(text)
    again.save(LOOSE)
    await expect.poll(() => again.settings.current.strictApprovals).toBe(false)
  })

  test('that is empty does not wipe the allowlist', async () => {
    const app = startGate()
    app.save('')
    await expect.poll(() => problemOf(app)).toContain('the file is empty')
    expect(app.settings.folders).toHaveLength(1)
  })
})

describe('an edit that loosens', () => {
  test('applies with a notice whose Undo takes it out of the file', async () => {
    const app = startGate()
    expect(app.notices.list()).toEqual([])
    writeFileSync(
      `${app.paths.settings}~`,
      JSON.stringify({ strictApprovals: false, allowlist: { ...SHOP.allowlist, commands: ['make'] } }),
    )
    renameSync(`${app.paths.settings}~`, app.paths.settings)
    await expect
      .poll(() => app.notices.list()[0]?.lines)
      .toEqual(['Turns Strict approvals off', 'Allows the command make'])
    expect(app.settings.current.strictApprovals).toBe(false)
    await app.notices.act(app.notices.list()[0].id)
    expect(JSON.parse(textOf(app))).toEqual({
      strictApprovals: true,
      allowlist: { ...SHOP.allowlist, commands: [] },
    })
  })

  test('waits for confirmation once exposed, across a restart too, while what it tightens applies', async () => {
    const app = startGate()
    app.settings.markExposed()
    app.save({ strictApprovals: false })
    await expect.poll(() => app.requests.count).toBe(1)
    expect([app.settings.current.strictApprovals, app.settings.folders]).toEqual([true, []])
    const again = restart(app)
    expect(again.settings.current.strictApprovals).toBe(true)
    await again.answer('confirm')
    expect(again.settings.current.strictApprovals).toBe(false)
    again.save(LOOSE)
    await expect.poll(() => again.settings.folders).toHaveLength(1)
  })

  test.each([
    {
      allowlist: {
        folders: [
          { path: '~/shop', access: 'write', hide: ['.env'] },
          { path: '/', access: 'read' },
        ],
      },
    },
    { allowlist: { folders: [{ path: '~/shop', access: 'write' }] } },
    ...['commands', 'unconfinedCommands', 'serverTools', 'sites', 'apps', 'env', 'redirectUris'].map(
      (list) => ({ allowlist: { [list]: ['x'] } }),
    ),
    { http: { enabled: true } },
    { http: { publicUrl: 'https://example.test' } },
    { http: { tunnel: 'quick' } },
    { mcpServers: { x: { command: 'x' } } },
    { agents: { x: { command: 'x' } } },
    { audit: { maxAgeDays: 1 } },
  ])('is held, and Deny takes it out of the file: %j', async (change) => {
    const folders = [{ path: '~/shop', access: 'write', hide: ['.env'] }]
    const app = startGate({ file: { allowlist: { folders } } })
    const before = app.settings.current
    app.settings.markExposed()
    app.save({ ...change, allowlist: { folders, ...change.allowlist } })
    await expect.poll(() => app.requests.count).toBe(1)
    expect(app.settings.current).toEqual(before)
    await app.answer('deny')
    const again = restart(app)
    expect([again.settings.current, again.requests.count]).toEqual([before, 0])
  })

  test("does not ride along with the user's own change in the app", async () => {
    const app = startGate()
    app.settings.markExposed()
    app.save(LOOSE)
    allow(app.settings, [{ list: 'commands', value: 'ls' }], app.paths.home, 'the user')
    expect(app.settings.current).toMatchObject({ strictApprovals: true, allowlist: { commands: ['ls'] } })
    expect(app.requests.count).toBe(1)
  })

  test('is still held after a harmless edit, while an unconfined process lives', async () => {
    const app = startGate()
    app.processes.hasUnconfined = () => true
    app.settings.markExposed()
    app.save({})
    await expect.poll(() => app.settings.folders).toEqual([])
    app.save(LOOSE)
    await expect.poll(() => app.requests.count).toBe(1)
  })

  test.each([
    ['removed', (file) => rmSync(file)],
    [
      'forged',
      (file) =>
        writeFileSync(file, readFileSync(file, 'utf8').replace('"exposed": true', '"exposed": false')),
    ],
  ])('is held if the record of the accepted version was %s', (_how, tamper) => {
    const app = startGate()
    app.settings.markExposed()
    app.stop()
    tamper(join(app.paths.data, 'accepted-settings.json'))
    const again = restart(app, { file: LOOSE })
    expect([again.settings.current.strictApprovals, again.requests.count]).toEqual([true, 1])
  })

  test('is held if the file is linked into a folder that clients can write', async () => {
    const paths = scratchPaths()
    const real = join(paths.home, 'shop/drawbridge.json')
    writeFileSync(real, '{}')
    symlinkSync(real, paths.settings)
    const app = startGate({ paths })
    writeFileSync(real, JSON.stringify(LOOSE))
    await expect.poll(() => app.requests.count).toBe(1)
    await app.answer('deny')
    expect(lstatSync(paths.settings).isSymbolicLink()).toBe(true)
  })
})

test('a hide pattern may be a whole path, as the folder beside it is', () => {
  const paths = scratchPaths()
  const hide = ['~/shop/.env', join(paths.home, 'shop/keys/*')]
  const { settings } = startGate({ paths, file: { allowlist: { folders: [{ path: '~/shop/', hide }] } } })
  const hidden = ['.env', 'keys/a', 'api/.env'].filter((path) =>
    isHiddenBy(settings.folders[0].hide, path, 'linux'),
  )
  expect(hidden).toEqual(['.env', 'keys/a'])
})

test('an allowed folder counts once it exists, but not as a link that clients could have planted', () => {
  const folders = ['~/shop', '~/later', '~/shop/link'].map((path) => ({ path, access: 'write' }))
  const { settings, paths, shop } = startGate({ file: { allowlist: { folders } } })
  mkdirSync(join(paths.home, 'later'))
  symlinkSync(paths.home, join(shop, 'link'))
  settings.refresh()
  expect(settings.folders.map(({ path }) => path)).toEqual([shop, join(paths.home, 'later')])
})

test.each([
  [
    'a read-only folder inside, spelled another way',
    (app) => ({ path: `${app.shop}/vendor`, access: 'read' }),
  ],
  ['the same folder with a hide pattern', (app) => ({ path: app.shop, hide: ['.env'] })],
  ['a folder around it with a hide pattern', () => ({ path: '~', hide: ['.env'] })],
])('removing %s waits for confirmation after an unconfined command', (_, limit) => {
  const app = startGate({ file: null })
  const kept = { path: `~${app.shop.slice(app.paths.home.length)}`, access: 'write' }
  app.settings.set(['allowlist', 'folders'], [kept, limit(app)], 'the user')
  app.settings.markExposed()
  writeFileSync(app.paths.settings, JSON.stringify({ allowlist: { folders: [kept] } }))
  const restarted = restart(app)
  expect(restarted.settings.current.allowlist.folders).toHaveLength(2)
  expect(restarted.requests.list()).toMatchObject([{ blocks: [{ text: expect.stringMatching(/^Lifts/) }] }])
})

test('a key that is nearly a known one is pointed out, and any other is not', () => {
  const checkOf = (file) =>
    startGate({ file })
      .health.list()
      .find(({ id }) => id === 'settings')
  expect(checkOf({ allowlist: { folders: [{ path: '~/shop', hidden: ['.env'] }] } })).toMatchObject({
    state: 'warning',
    detail: expect.stringContaining('allowlist.folders.0.hidden'),
    mend: expect.stringContaining('"hide"'),
  })
  expect(checkOf({ allowList: {} }).mend).toContain('"allowlist"')
  expect(checkOf({ ...SHOP, $schema: '', theme: 'dark', allowlist2: {} }).state).toBe('ok')
})

test.each([
  ['a new negation', ['.env*', '!.env.example', '!.env']],
  ['a negation that moves down', ['.env*', '*.example', '!.env.example']],
])('%s loosens the hide patterns, and is held', async (_, hide) => {
  const listing = (patterns) => ({ allowlist: { folders: [{ path: '~/shop', hide: patterns }] } })
  const before = ['.env*', '!.env.example', '*.example']
  const app = startGate({ file: listing(before) })
  app.settings.markExposed()
  app.save(listing(hide))
  await expect.poll(() => app.requests.count).toBe(1)
  expect(app.settings.current.allowlist.folders[0].hide).toEqual(before)
})
