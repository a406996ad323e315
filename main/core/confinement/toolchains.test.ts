import { once } from 'node:events'
import { existsSync, readFileSync, utimesSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { describe, expect, onTestFinished } from 'vitest'
import { sandboxHint } from './hints.ts'
import { test } from './sandbox.fixture.ts'
import { openStore, pruneStores } from './stores.ts'
import { withoutSecrets } from './user-config.ts'

describe.runIf(process.platform === 'linux')('work in a sandbox', () => {
  test("npm installs from the scope's own registry without its token, and tests", async ({ world }) => {
    world.write('package/package.json', '{"name":"@corp/lib","version":"1.0.0"}')
    world.write('package/index.js', 'console.log("from lib")')
    world.user('tar czf lib.tgz package', world.home)
    const requests = []
    const registry = createServer((request, response) => {
      requests.push([request.url.split('/')[1], request.headers.authorization])
      if (request.url.endsWith('.tgz')) return response.end(readFileSync(join(world.home, 'lib.tgz')))
      const version = {
        name: '@corp/lib',
        version: '1.0.0',
        dist: { tarball: `http://${host}/private/lib.tgz` },
      }
      response.end(
        JSON.stringify({
          name: '@corp/lib',
          'dist-tags': { latest: '1.0.0' },
          versions: { '1.0.0': version },
        }),
      )
    }).listen(0, '127.0.0.1')
    await once(registry, 'listening')
    onTestFinished(() => void registry.close())
    const host = `127.0.0.1:${registry.address().port}`
    const settings = [
      `registry=http://${host}/public/`,
      `@corp:registry=http://${host}/private/`,
      `//${host}/private/:_authToken=SECRET`,
    ]
    world.write('.npmrc', [...settings, 'audit=false', 'update-notifier=false'].join('\n'))
    world.write('code/shop/package.json', '{"scripts":{"test":"node -r @corp/lib -e 0"}}')

    expect((await world.inside('npm install @corp/lib && npm test')).output).toContain('from lib')
    expect(requests).toEqual([
      ['private', undefined],
      ['private', undefined],
    ])
    const wholeHome = await world.inside('npm config get @corp:registry; cat ~/.npmrc', {
      folders: [world.folder('')],
    })
    expect(wholeHome.output).toContain('/private/')
    expect(wholeHome.output).not.toContain('SECRET')
  })

  test("toolchains under home run and stay as they were, and caches persist apart from the user's", async ({
    world,
  }) => {
    const tools = ['.nvm/versions/node/v1/bin/node', '.pyenv/shims/python', '.cargo/bin/cargo']
    for (const tool of tools) world.write(tool, '#!/bin/sh\necho ran', 0o755)
    world.write('.cargo/credentials.toml', 'secret')
    for (const tool of tools) {
      expect((await world.inside(`~/${tool}; echo x > ~/${tool}`)).output).toBe('ran\n')
      expect(world.read(tool)).toContain('echo ran')
    }

    expect((await world.inside(`bash -lc 'echo $PATH'`)).output).toBe(
      (await world.inside('echo $PATH')).output,
    )

    await world.inside('echo kept | tee ~/.cache/a ~/.npm/a ~/.cargo/a')
    await world.processes.stopAll()
    expect((await world.inside('cat ~/.cache/a ~/.npm/a ~/.cargo/a ~/.cargo/cred* 2>/dev/null')).output).toBe(
      'kept\n'.repeat(3),
    )
    expect(existsSync(join(world.home, '.cargo/a'))).toBe(false)
    expect((await world.inside('cat ~/.cache/a', {}, { owner: 'other' })).code).toBe(1)

    await world.processes.stopOwner('client')
    await world.places.forget('client')
    expect((await world.inside('cat ~/.cache/a')).code).toBe(1)
  })
})

test('a store that has not been used for a month is removed', async ({ world }) => {
  const [old, recent] = ['old', 'recent'].map((owner) => openStore(world.paths, owner).folder)
  utimesSync(old, new Date(0), new Date(0))
  await pruneStores(world.paths, world.clock)
  expect([old, recent].map(existsSync)).toEqual([false, true])
})

test.for([
  [
    '\uFEFF@a:registry=https://me:SECRET@r.example/\r\n//r.example/:_password=SECRET\r\n',
    '@a:registry=https://r.example/\n',
  ],
  ['; _authToken=SECRET\n_auth = SECRET\ninit-author-name=Me', 'init-author-name=Me\n'],
  ['@auth0:registry=https://r.example/', '@auth0:registry=https://r.example/\n'],
  ['[credential]\nhelper = store\n[user] name = Me', '[user]\nname = Me\n'],
  [
    '[url "https://x:SECRET@example.com/"]\ninsteadOf = a\n[url "ssh://git@example.com/"]',
    '[url "ssh://git@example.com/"]\n',
  ],
  [
    '[http]\nextraHeader = Bearer \\\n SECRET\n[user]\nsigningKey = ABC',
    '[http]\n[user]\nsigningKey = ABC\n',
  ],
  [
    'npmScopes:\n  oauth:\n    npmAuthToken: SECRET\n    npmRegistryServer: "https://r.example"',
    'npmScopes:\n  oauth:\n    npmRegistryServer: "https://r.example"\n',
  ],
  [
    '[registries.corp]\nindex = "sparse+https://r.example"\ntoken = "SECRET"',
    '[registries.corp]\nindex = "sparse+https://r.example"\n',
  ],
])('the settings %j lose their secrets and nothing else', ([text, expected]) => {
  expect(withoutSecrets(text)).toBe(expected)
})

test.for([
  ['git@example.com: Permission denied (publickey).', true, 'ssh-agent'],
  ['Cannot connect to the Docker daemon at unix:///var/run/docker.sock.', true, 'Docker'],
  ['curl: (6) Could not resolve host: example.com', false, 'network is off'],
  ['curl: (6) Could not resolve host: example.com', true, null],
  ['cat: /home/me/notes: No such file or directory', true, 'outside the allowed folders'],
  ['cat: /home/me/shop/notes: No such file or directory', true, null],
  ['curl: (60) SSL certificate problem: unable to get local issuer certificate', true, 'SSL_CERT_FILE'],
  ["xterm: Xt error: Can't open display: ", true, 'xvfb-run'],
  ['1 test failed', true, null],
  [`${'.git '.repeat(200_000)}\nmkdir: Read-only file system`, true, 'can write only'],
])('the hint for output %# fits its cause', ([output, network, expected]) => {
  const hint = sandboxHint(output, {
    folders: [{ path: '/home/me/shop', access: 'write', hide: [] }],
    network: network ? 'open' : 'off',
  })
  expect(hint).toEqual(
    expected && expect.stringMatching(`${expected}.*Only if nothing else will do.*unconfined`),
  )
})
