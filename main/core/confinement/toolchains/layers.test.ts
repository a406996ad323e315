import { execFileSync } from 'node:child_process'
import { mkdirSync, renameSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test as base, describe, expect } from 'vitest'
import { test } from '../sandbox.fixture.ts'
import { openStore } from '../stores.ts'
import { sandboxWorld } from '../world.fixture.ts'
import { mavenSettingsWithoutSecrets } from './maven-settings.ts'

const PROGRAM = '#!/bin/sh\necho ran'

describe.runIf(process.platform === 'linux')("layers over the user's tool folders", () => {
  test("a client changes what the user installed, and the changes are only in that client's store", async ({
    world,
  }) => {
    for (const name of ['.nvm/a', '.cache/uv/a', '.cache/uv/b']) world.write(name, 'user ')
    const change = 'for f in ~/.nvm/a ~/.cache/uv/a; do echo client >> $f; done; rm ~/.cache/uv/b'
    expect((await world.inside(change)).output).toBe('')
    await world.processes.stopAll()

    const show = 'cat ~/.nvm/a ~/.cache/uv/*'
    expect((await world.inside(show)).output).toBe('user client\n'.repeat(2))
    expect((await world.inside(show, {}, { owner: 'other' })).output).toBe('user '.repeat(3))
    expect(world.user(show)).toBe('user '.repeat(3))

    await world.inside('head -c 3000000 /dev/zero > ~/.nvm/large')
    expect((await world.limiter.useOf('client', true)).storeBytes).toBeGreaterThan(3e6)
    await world.processes.stopOwner('client')
    await world.places.forget('client')
    expect((await world.inside(show)).output).toBe('user '.repeat(3))
  })

  test('two sandboxes of one client share each layer, with its locks, also after the first has ended', async ({
    world,
  }) => {
    world.write('.cache/uv/lock', '')
    const other = { folders: [world.folder('code/other')] }
    const [one, two] = await Promise.all(
      [{}, other].map((each) => world.inside('stat -c %d ~/.cache/uv', each)),
    )
    expect(one.output).toBe(two.output)
    const job = await world.start('flock ~/.cache/uv/lock sh -c "echo held; sleep 60"', {
      confinement: world.confinement,
    })
    await expect.poll(job.output).toBe('held\n')
    expect((await world.inside('flock -n ~/.cache/uv/lock true', other)).code).toBe(1)

    world.processes.endSandboxes(({ folders }) => folders[0] === world.shop)
    await job.ended
    await world.inside('echo second > ~/.cache/uv/a', other)
    expect((await world.inside('cat ~/.cache/uv/a; stat -c %d ~/.cache/uv')).output).toBe(
      `second\n${one.output}`,
    )
  })

  test('what the user installs, upgrades or trusts meanwhile is seen by the next command', async ({
    world,
  }) => {
    world.write('.local/bin/old', 'one\n')
    const show = 'cat ~/.local/bin/old ~/.local/bin/new ~/.local/share/direnv/allow/a 2>/dev/null'
    expect((await world.inside(show)).output).toBe('one\n')
    const job = await world.start('sleep 60', { confinement: world.confinement })
    world.write('.local/bin/next', 'two\n')
    renameSync(join(world.home, '.local/bin/next'), join(world.home, '.local/bin/old'))
    world.write('.local/bin/new', 'new\n')
    world.write('.local/share/direnv/allow/a', 'trusted\n')
    // A folder that the user did not have before needs a new sandbox, which waits until no job would end.
    expect((await world.inside(show)).output).toBe('two\nnew\n')
    await job.kill()
    await expect.poll(async () => (await world.inside(show)).output).toBe('two\nnew\ntrusted\n')
  })

  test("credentials and logs beside a tool's cache stay unreadable, also those made later", async ({
    world,
  }) => {
    for (const name of [
      '.cargo/registry/a',
      '.m2/repository/a',
      '.npm/_cacache/a',
      '.local/share/uv/tools/a',
    ])
      world.write(name, 'package')
    world.write(
      '.m2/settings.xml',
      '<settings><servers><server><password>SECRET</password></server></servers></settings>',
    )
    const search = 'grep -rhs -e SECRET -e package ~/.cargo ~/.m2 ~/.npm ~/.local'
    expect((await world.inside(search)).output).toBe('package\n'.repeat(4))
    for (const name of ['.cargo/credentials.toml', '.npm/_logs/a.log', '.local/share/uv/credentials/a.toml'])
      world.write(name, 'SECRET')
    expect((await world.inside(search)).output).toBe('package\n'.repeat(4))
  })

  test('a link that a command leaves where a layer belongs is not followed, and the window says so', async ({
    world,
  }) => {
    await world.inside('ln -s ~/code/shop ~/.cache/uv')
    world.write('.cache/uv/a', '')
    world.write('code/shop/b', '')
    expect((await world.inside('ls ~/code/shop')).output).toBe('b\n')
    expect(world.health.list()).toContainEqual(
      expect.objectContaining({
        id: 'tool-layers',
        state: 'warning',
        detail: expect.stringContaining('~/.cache/uv'),
      }),
    )
  })

  test("where no overlay can be mounted, a toolchain is read-only and a cache is the client's own", async ({
    world,
  }) => {
    for (const name of ['.nvm/a', '.cache/uv/a']) world.write(name, 'user')
    await world.inside('true')
    await world.processes.stopAll()
    // The kernel refuses changes and work on different mounts, as it refuses a store on NFS.
    const layers = join(openStore(world.paths, 'client').folder, 'layers')
    execFileSync(
      'sh',
      ['-c', 'for each in *; do chmod -R u+rwx $each; rm -r $each/work; ln -s /proc $each/work; done'],
      { cwd: layers },
    )
    const { output } = await world.inside(
      'cat ~/.nvm/a; echo x > ~/.nvm/a; mkdir -p ~/.cache/uv; echo x > ~/.cache/uv/a',
    )
    expect(output).toMatch(/^user.*nvm\/a: Read-only file system\n$/)
    expect(world.read('.cache/uv/a')).toBe('user')
    expect(world.health.list()).toContainEqual(
      expect.objectContaining({ id: 'tool-layers', state: 'warning' }),
    )
  })

  test('git shows the status of a read-only folder that keeps files in LFS', async ({ world }) => {
    world.user('git init -q; git lfs install --local; git lfs track "*.bin"; echo one > a.bin; git add .')
    world.user('git -c user.name=Me -c user.email=me@example.com commit -qm one; echo two > a.bin')
    const before = world.user('find .git/lfs')
    const folders = [{ ...world.shop, access: 'read' }]
    expect(await world.inside('git status --short', { folders })).toMatchObject({
      code: 0,
      output: ' M a.bin\n',
    })
    expect(world.user('find .git/lfs')).toBe(before)
  })

  base(
    'a link on PATH brings its program and libraries, but no neighbour and no link of an agent',
    async ({ onTestFinished }) => {
      const world = sandboxWorld()
      onTestFinished(world.close)
      world.write('.profile', 'PATH=~/.local/bin:$PATH')
      world.settings.folders = [world.shop]
      world.write('apps/tool-1/bin/tool', '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../lib/data"', 0o755)
      world.write('apps/tool-1/lib/data', 'found\n')
      for (const name of ['Downloads/single', 'Downloads/private', 'apps/tool-1/private', 'private/script'])
        world.write(name, PROGRAM, 0o755)
      mkdirSync(join(world.home, '.local/bin'), { recursive: true })
      const links = {
        'apps/current': 'apps/tool-1',
        '.local/bin/tool': 'apps/current/bin/tool',
        '.local/bin/single': 'Downloads/single',
        '.local/bin/planted': 'code/shop/link',
        'code/shop/link': 'private/script',
      }
      for (const [link, target] of Object.entries(links))
        symlinkSync(join(world.home, target), join(world.home, link))
      const { output } = await world.inside(
        'tool; single; cat ~/Downloads/private ~/apps/*/private ~/private/* 2>/dev/null',
      )
      expect(output).toBe('found\nran\n')
    },
  )
})

base("Maven's settings keep their mirrors and lose their secrets", () => {
  const mirrors = (url) => `<mirrors><mirror><id>corp</id><url>https://${url}/</url></mirror></mirrors>`
  const settings = `\uFEFF<settings xmlns="x"><!-- <mirrors>SECRET</mirrors> --><proxies/>${mirrors('me:SECRET@r.example')}
    <servers><server><password>SECRET</password></server></servers><proxies>SECRET</proxies>
    <profiles><profile><properties>\r\n<a>SECRET</a></properties></profile></profiles></settings>`
  expect(mavenSettingsWithoutSecrets(settings)).toBe(
    `<settings>\n${mirrors('r.example')}\n<profiles><profile></profile></profiles>\n</settings>\n`,
  )
})
