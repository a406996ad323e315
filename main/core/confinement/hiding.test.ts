import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { isHiddenBy } from '../hide/hide-patterns.ts'
import { sandboxHint } from './hints.ts'
import { test } from './sandbox.fixture.ts'

test.for([
  ['.env', '.env', true],
  ['.env', 'a/.b/.env', true],
  ['.env', 'a\nb/.env', true],
  ['.env', '.env.example', false],
  ['.env', 'xenv', false],
  ['.env*', 'api/.env.local', true],
  ['*.{pem,key}', 'certs/a.key', true],
  ['secrets/', 'a/secrets/b/c', true],
  ['/top', 'top', true],
  ['/top', 'a/top', false],
  ['config/*.yml', 'config/db.yml', true],
  ['config/*.yml', 'a/config/db.yml', false],
  ['a/**/z', 'a/b/c/z', true],
  ['!keep', 'other', false],
])('the pattern %j hides %j: %j', ([pattern, path, expected]) => {
  expect(isHiddenBy([pattern], path, 'linux')).toBe(expected)
})

test.for([
  ['code/shop/src/a.ts', 'plain'],
  ['code/shop/.git/HEAD', 'plain'],
  ['code/shop/.github/hooks/a', 'plain'],
  ['code/shop/api/.env', 'hidden'],
  ['code/shop/.git/modules/a/b/hooks/pre-push', 'executes-later'],
  ['code/shop/deep/.cursor/mcp.json', 'executes-later'],
  ['code/shop/.GIT/Config', 'executes-later'],
  ['code/shop/sub/.git', 'executes-later'],
  ['.zshrc', 'executes-later'],
  ['.config/autostart/a.desktop', 'executes-later'],
  ['.config/nvim/init.lua', 'plain'],
  ['.ssh/id_ed25519', 'credentials'],
  ['.drawbridge/settings.json', 'own'],
  ['.cache/drawbridge/config/.npmrc', 'own'],
])('~/%s is %s', ([name, nature], { world }) => {
  const folders = [{ ...world.shop, hide: ['.env'] }, world.folder('.config/nvim')]
  expect(world.places.natureOf(join(world.home, name), folders)).toBe(nature)
})

describe.runIf(process.platform === 'linux')('hidden files', () => {
  test('cannot be read, replaced or moved out of their pattern, at any depth and whenever they appear', async ({
    world,
  }) => {
    const names = ['.env', 'a/b/c/d/e/f/.env', 'config/db.yml', 'keys/one']
    for (const name of names) world.write(`code/shop/${name}`, 'secret')
    world.write('code/shop/plain', 'plain')
    const folders = [{ ...world.shop, hide: ['.env', 'config/*.yml', 'keys'] }]
    const search = async () => (await world.inside('grep -rs -e secret -e plain .', { folders })).output
    expect(await search()).toBe('./plain:plain\n')
    for (const command of [
      'cat .env',
      'echo x > .env',
      'rm .env',
      'ln .env x',
      'mv config x',
      'touch keys/two',
    ])
      expect((await world.inside(command, { folders })).code, command).not.toBe(0)
    const { output } = await world.inside('cat .env', { folders })
    expect(sandboxHint(output, { folders, network: 'open' })).toContain('hidden')

    world.user('echo secret > new; mv new .env; mkdir -p late/r; echo secret > late/r/.env')
    expect(await search()).toBe('./plain:plain\n')
    world.user('echo secret > a/b/.env')
    await expect.poll(search).toBe('./plain:plain\n')
    for (const name of names.slice(1)) expect(world.read(`code/shop/${name}`)).toBe('secret')
  })

  test("are left out of `git add -A`, beside what the user's git ignores", async ({ world }) => {
    world.write('.config/git/ignore', '*.log')
    world.user('git init -q; mkdir "a [b]"; touch .env "a [b]/.env" a.log kept')
    const folders = [{ ...world.shop, hide: ['.env'] }]
    expect((await world.inside('git add -A && git ls-files', { folders })).output).toBe('kept\n')
  })

  test('stay hidden in a writable folder inside the one that hides them', async ({ world }) => {
    world.write('code/shop/.env', 'secret')
    const folders = [world.shop, world.folder('code', 'read', ['.env'])]
    expect((await world.inside('touch new; cat .env', { folders })).output).toBe(
      'cat: .env: Permission denied\n',
    )
  })

  test('include a settings.json that is a link into an allowed folder', async ({ world }) => {
    world.write('code/shop/drawbridge.json', '{}')
    symlinkSync(join(world.shop.path, 'drawbridge.json'), world.paths.settings)
    expect((await world.inside('echo x > drawbridge.json || rm drawbridge.json')).code).not.toBe(0)
    expect(world.read('.drawbridge/settings.json')).toBe('{}')
  })

  test('include a credential store that is allowed by name', async ({ world }) => {
    world.write('.ssh/id', 'secret')
    expect((await world.inside('cat ~/.ssh/id', { folders: [world.shop, world.folder('.ssh')] })).code).toBe(
      1,
    )
  })
})
