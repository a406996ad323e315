import { execFileSync } from 'node:child_process'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { findPaths } from '../host/paths.ts'
import { createPlaces } from './places.ts'

const home = realpathSync(mkdtempSync(join(tmpdir(), 'Zoë-')))
afterAll(() => rmSync(home, { recursive: true }))
const shop = join(home, 'Shop')
const folders = [{ path: shop, access: 'write', hide: ['.env', '/secrets/', 'clé.txt'] }]
execFileSync('sh', ['-ec', 'git init -q Shop; git -C Shop config core.hooksPath Checks'], {
  cwd: home,
  env: { HOME: home, PATH: process.env.PATH },
})
const on = (platform) => createPlaces(findPaths(home, join(home, 'app'), platform))

const SPELLINGS = {
  'as it is': (path) => path,
  'in capitals': (path) => path.toUpperCase(),
  decomposed: (path) => path.normalize('NFD'),
  'with a long s': (path) => path.replaceAll('s', 'ſ'),
  'with a joiner': (path) => path.replace(/.$/, '\u200d$&'),
  'on the data volume': (path) => `/System/Volumes/Data${path}`,
  'in all of these ways': (path) => `/system/volumes/data${path.normalize('NFD').toUpperCase()}`,
}
// None of these exists.
const NATURES = {
  '.drawbridge/settings.json': 'own',
  'Library/Caches/drawbridge/x': 'own',
  '.ssh/authorized_keys': 'credentials',
  '.zshrc': 'executes-later',
  'app/main.js': 'executes-later',
  'Shop/.git/hooks/pre-push': 'executes-later',
  'Shop/.env': 'hidden',
  'Shop/secrets/key': 'hidden',
  'Shop/clé.txt': 'hidden',
  'Shop/src/secrets/key': 'plain',
}

test.each(Object.entries(SPELLINGS))('on macOS a path keeps its nature when written %s', (_, spell) => {
  const places = on('darwin')
  const found = Object.keys(NATURES).map((name) => [name, places.natureOf(spell(join(home, name)), folders)])
  expect(Object.fromEntries(found)).toEqual(NATURES)
})

test("on macOS a project's folder of hooks is guarded in any case", () => {
  expect(on('darwin').natureOf(join(shop, 'CHECKS/pre-push'), folders)).toBe('executes-later')
})

test('on Linux another spelling is another file', () => {
  const places = on('linux')
  for (const path of [join(home, '.SSH/x'), join(shop, '.ENV'), `/System/Volumes/Data${home}/.ssh/x`])
    expect(places.natureOf(path, folders)).toBe('plain')
})

test("on macOS /tmp is the machine's", () => {
  expect(on('darwin').hostPathOf('/tmp/note', 'client', [])).toBe('/tmp/note')
})
