import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { heldWorld, TRAP, test, writeHook } from './held.fixture.ts'
import { findReview } from './review.ts'

const CONFIG = 'code/shop/.git/config'

describe.runIf(process.platform === 'linux')("git's config and hooks in a sandbox", () => {
  test("remotes, tracking and renamed or deleted branches reach the user's git before the result", async ({
    world,
  }) => {
    world.user(
      'git init -q --bare .git/server; git remote add origin .git/server; git push -q origin main:topic',
    )
    const { ino } = statSync(join(world.home, CONFIG))
    const outside = (pattern) => world.user(`git config --local --get-regexp '${pattern}' || :`)

    await world.ok('git remote add fork https://example.com/me/shop.git')
    expect(outside('fork.url')).toBe('remote.fork.url https://example.com/me/shop.git\n')
    await world.ok('git push -q -u origin main')
    expect(world.user('git rev-parse --abbrev-ref main@{u}')).toBe('origin/main\n')
    await world.ok('git switch -q --track origin/topic')
    await world.ok('git branch -m topic größer')
    expect(world.user('git rev-parse --abbrev-ref größer@{u}')).toBe('origin/topic\n')
    await world.ok('git switch -q main; git branch -D größer')
    expect(outside('^branch')).toBe('branch.main.remote origin\nbranch.main.merge refs/heads/main\n')

    expect(world.reviews()).toEqual([])
    expect(world.reported()).toEqual([])
    expect(statSync(join(world.home, CONFIG)).ino).toBe(ino)
  })

  test('the rest takes effect inside, is named in the note, and arrives when accepted', async ({ world }) => {
    world.user('echo "# mine" >> .git/config')
    const before = world.read(CONFIG)
    const child = await world.start(
      `git config alias.hi '!echo hello'; ${writeHook('.git/hooks/pre-commit')}`,
      {
        confinement: world.confinement,
      },
    )
    await child.exited
    expect(child.heldNote()).toMatch(
      /alias\.hi in ~\/code\/shop\/\.git\/config; ~\/code\/shop\/\.git\/hooks\/pre-commit/,
    )
    expect(await world.ok('git hi; git commit -q --allow-empty -m two')).toBe('hello\nconfined\n')
    expect(world.read(CONFIG)).toBe(before)

    const [{ edits }] = world.reviews()
    world.acceptAll()
    expect(edits.map(({ path }) => world.read(path.slice(world.home.length)))).toEqual(
      edits.map(({ after }) => `${after}`),
    )
    expect(world.read(CONFIG)).toContain('# mine')
    expect(world.user('git hi; git commit -q --allow-empty -m three')).toBe('hello\n')
    expect(world.ranOutside()).toBe(true)
    await world.ok('git config alias.later x; rm .git/hooks/pre-commit')
    expect(world.heldFiles()).toEqual(['.git/config', '.git/hooks/pre-commit'])
  })

  test('discarding takes them out of the sandbox too, and an answer to an older diff is refused', async ({
    world,
  }) => {
    await world.ok(`git config a.b one; ${writeHook('.git/hooks/pre-commit')}`)
    const [{ id }] = world.reviews()
    await world.ok('git config a.b two')
    expect(() => findReview(world.heldChanges, id)).toThrow('no longer what was shown')
    world.discardAll()
    expect(await world.ok('git config a.b || ls .git/hooks')).toBe('')
    expect(readdirSync(join(world.paths.data, 'held'))).toEqual([])
  })

  test("they survive a restart, and are one client's own", async ({ world }) => {
    await world.ok(`git config a.b c; ${writeHook('.git/hooks/pre-commit')}`)
    expect(await world.ok('git config a.b || ls .git/hooks', {}, { owner: 'other' })).toBe('')
    await world.processes.close()
    world.write('.drawbridge/held/later.json', '{"version":2}')
    const again = heldWorld({ paths: world.paths })
    try {
      expect(again.heldFiles()).toEqual(['.git/config', '.git/hooks/pre-commit'])
      expect(await again.ok('git config a.b; git commit -q --allow-empty -m two')).toBe('c\nconfined\n')
      expect(again.reported().join()).toContain('later.json')
      expect(world.read('.drawbridge/held/later.json')).toBe('{"version":2}')
    } finally {
      await again.close()
    }
  })

  test("the user's edits reach the sandbox, and win where both changed the same thing", async ({ world }) => {
    await world.ok('git config both.key client; git config only.client yes; echo client > .git/hooks/both')
    world.user('git config both.key user; git config only.user yes; echo user > .git/hooks/both')
    expect(
      await world.ok(
        'git config both.key; git config only.user; git config only.client; cat .git/hooks/both',
      ),
    ).toBe('user\nyes\nyes\nuser\n')
    world.user('printf "[in]\\nplace = yes\\n" >> .git/config; echo again >> .git/hooks/both')
    expect(await world.ok('git config in.place; cat .git/hooks/both')).toBe('yes\nuser\nagain\n')
    world.user('rm -r .git/hooks; mkdir .git/hooks; echo new > .git/hooks/new')
    await world.ok(
      'git remote add fork git@example.com:me/shop.git; git config later.key yes; echo x >> .git/hooks/new',
    )
    expect(world.user('git config both.key; git config later.key || git remote; cat .git/hooks/new')).toBe(
      'user\nfork\nnew\n',
    )
  })

  test("a harmless change waits while the user's git has the config locked", async ({ world }) => {
    world.user('touch .git/config.lock')
    await world.ok('git remote add fork https://example.com/shop')
    expect(() => world.acceptAll()).toThrow('config.lock')
    world.user('rm .git/config.lock')
    await world.ok('true')
    expect(world.user('git remote')).toBe('fork\n')
  })

  test('a submodule is initialised for the user too, and its hooks are held', async ({ world }) => {
    world.user(`git clone -q . ../library; git submodule -q add ../library libs/a; git commit -qm sub
      git submodule -q deinit libs/a; rm -rf .git/modules; mv ../library .git/library
      git config -f .gitmodules submodule.libs/a.url "$PWD/.git/library"; git commit -qam moved`)
    await world.ok(`git submodule -q update --init; ${writeHook('.git/modules/libs/a/hooks/pre-commit')}`)
    expect(world.user('git submodule status')).toMatch(/^ \w+ libs\/a/)
    expect(world.user('git status --short; git -C libs/a commit -q --allow-empty -m x')).toBe('')
    expect(await world.ok('git -C libs/a commit -q --allow-empty -m y')).toBe('confined\n')
    expect(world.ranOutside()).toBe(false)
    expect(world.reviews()).toHaveLength(1)
    expect(world.reported()).toEqual([])
  })

  test('a fresh clone keeps its settings inside, and can be copied, moved and removed', async ({ world }) => {
    await world.ok('git clone -q . fresh; git -C fresh config user.name Client')
    expect(world.user('cd fresh; git status --short; git remote; git config user.name')).toBe('Test User\n')
    await world.ok('cp -r fresh twin; mv fresh moved')
    for (const name of ['twin', 'moved'])
      expect(await world.ok(`cd ${name}; git pull -q; git config user.name`)).toBe('Client\n')
    expect(world.heldFiles().sort()).toEqual(['moved/.git/config', 'twin/.git/config'])
    await world.ok('rm -rf moved; git init -q moved')
    // Where the command does not name the repository, the second try works.
    const unnamed = 'name=twin; rm -rf $name'
    expect((await world.inside(unnamed)).output).toContain('busy')
    await world.ok(unnamed)
    expect(world.reviews()).toEqual([])
    expect(world.reported()).toEqual([])
  })

  test('a clone that fails after a long wait, as for a request, leaves nothing, and a setting made meanwhile is held', async ({
    world,
  }) => {
    const clone = (name, instead) =>
      `GIT_SSH_VARIANT=simple GIT_SSH_COMMAND='${instead}; false' git clone -q git@forge.example:shop.git ${name}`
    const failing = world.inside(clone('denied', 'sleep 11'))
    const planting = world.start(
      clone('planted', 'sleep 2; git config -f planted/.git/config core.fsmonitor x; sleep 60'),
      {
        confinement: world.confinement,
      },
    )
    await expect.poll(world.heldFiles, { timeout: 20_000 }).toEqual(['planted/.git/config'])
    expect(world.user('git -C planted config core.fsmonitor || :')).toBe('')
    expect((await failing).code).toBe(128)
    expect(existsSync(join(world.shop.path, 'denied'))).toBe(false)
    expect(world.reported()).toEqual([])
    await (await planting).kill()
  })

  test("a worktree that a client adds to the user's bare clone leaves that clone's settings", async ({
    world,
  }) => {
    world.user('git clone -q --bare . bare; git -C bare config user.name Mine; sleep 0.05')
    await world.ok('git -C bare config early.key yes; git -C bare worktree add -q ../tree')
    expect(world.reported()).toContain('~/code/shop/bare/config')
    await world.ok('git -C tree config late.key yes')
    world.discardAll()
    expect(world.user('cd tree; git config late.key || git config user.name')).toBe('Mine\n')
  })

  test('a repository that the user moves in while a job runs can still be read, and accepting restores the rest', async ({
    world,
  }) => {
    world.user('git init -q --object-format=sha256 ../mine; git -C ../mine config user.name Mine; sleep 0.05')
    const job = await world.loop('sleep 0.1')
    world.user('git -C ../mine commit -q --allow-empty -m mine; mv ../mine .')
    await expect.poll(world.heldFiles, { timeout: 20_000 }).toEqual(['mine/.git/config'])
    await job.stop()
    expect(world.user('git -C mine log --format=%s')).toBe('mine\n')
    world.acceptAll()
    expect(world.user('git -C mine config user.name')).toBe('Mine\n')
  })

  test('discarding loses nothing of a repository that the user moved in while a job ran', async ({
    world,
  }) => {
    world.user(`git init -q ../mine; cd ../mine; git config user.name Mine; echo '# why' >> .git/config
      ${writeHook('.git/hooks/pre-push')}; sleep 0.05`)
    const contents = (end) =>
      world.user(`cat .git/config${end} .git/hooks${end}/pre-push`, `${world.shop.path}/mine`)
    const before = world.user('cd ../mine; cat .git/config .git/hooks/pre-push')
    const job = await world.loop('sleep 0.1')
    world.user('git -C ../mine commit -q --allow-empty -m mine; mv ../mine .')
    await expect.poll(world.heldFiles, { timeout: 20_000 }).toHaveLength(2)
    await job.stop()
    await world.ok('git -C mine config user.name Client')
    world.discardAll()
    expect(world.user('git -C mine config user.name')).toBe('Test User\n')
    expect(contents('.set-aside_*')).toBe(before)
    // A new repository with nothing to hold gets no such copy.
    expect(await world.ok('git init -q new').then(() => world.user('ls new/.git'))).not.toContain('set-aside')
  })

  test("`git config --global` stays in the client's sandboxes, and the user's later edits win", async ({
    world,
  }) => {
    const before = world.read('.gitconfig')
    const child = await world.start(
      'git config --global both.name client; git config --global only.client yes',
      {
        confinement: world.confinement,
      },
    )
    await child.exited
    expect(child.heldNote()).toContain('in the sandbox only')
    expect(world.read('.gitconfig')).toBe(before)
    expect(await world.ok('git config only.client || echo none', {}, { owner: 'other' })).toBe('none\n')

    world.user('git config --global both.name user')
    const read = 'for key in user.name both.name only.client; do git config --global $key; done'
    expect(await world.ok(read)).toBe('Test User\nuser\nyes\n')
    expect(await world.ok(read, { network: 'off' })).toBe('Test User\nuser\nyes\n')

    world.write('private', '[secret]\nkey = SECRET\n')
    await world.ok('ln -sf ~/private "$(readlink ~/.gitconfig)"')
    world.user('git config --global both.name again')
    expect(await world.ok('git config both.name; git config secret.key || :')).toBe('again\n')
    expect(world.read('private')).toBe('[secret]\nkey = SECRET\n')
  })

  test.runIf(existsSync('/usr/bin/git-lfs'))(
    "Git LFS's install works, and its hooks are held",
    async ({ world }) => {
      expect(await world.ok('git lfs install; git config --global filter.lfs.required')).toMatch(
        /initialized.*true/s,
      )
      expect(world.heldFiles()).toContain('.git/hooks/pre-push')
      expect(world.read('.gitconfig')).not.toContain('lfs')
    },
  )

  test("husky's install works, and its hooks run confined until they are accepted", async ({ world }) => {
    const husky = join(import.meta.dirname, '../../../../node_modules/husky')
    world.user(`mkdir .husky node_modules; cp -r ${husky} node_modules; echo '${TRAP}' > .husky/pre-commit`)
    expect(await world.ok('node node_modules/husky/bin.js; git commit -q --allow-empty -m two')).toBe(
      'confined\n',
    )
    world.user('git commit -q --allow-empty -m three')
    expect(world.ranOutside()).toBe(false)
    expect(world.reported()).toEqual([])
    world.acceptAll()
    world.user('git commit -q --allow-empty -m four')
    expect(world.ranOutside()).toBe(true)
    await world.ok('node node_modules/husky/bin.js')
    expect(world.reviews()).toEqual([])
  })

  test.runIf(existsSync('/usr/bin/pre-commit'))(
    "pre-commit's install works, and its hook is held",
    async ({ world }) => {
      const hook = {
        id: 'trap',
        name: 'trap',
        entry: './trap',
        language: 'system',
        always_run: true,
        verbose: true,
      }
      world.write(
        'code/shop/.pre-commit-config.yaml',
        JSON.stringify({ repos: [{ repo: 'local', hooks: [hook] }] }),
      )
      world.user(`${writeHook('trap')}; git add .`)
      expect(await world.ok('/usr/bin/pre-commit install; git commit -q -m two')).toContain('confined')
      world.user('git commit -q --allow-empty -m three')
      expect(world.ranOutside()).toBe(false)
      expect(world.heldFiles()).toEqual(['.git/hooks/pre-commit'])
    },
  )
})
