import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { TRAP, test, writeHook } from './held.fixture.ts'

/** What a client sets, and what the user then does that would run it. */
const TRAPS = {
  'a hook': [writeHook('"$(git rev-parse --git-path hooks)/pre-commit"'), 'git commit -q --allow-empty -m x'],
  'core.fsmonitor': [`git config core.fsmonitor '${TRAP}; false'`, 'git status'],
  'an alias': [`git config alias.st '!${TRAP}'`, 'git st || :'],
  'a filter': [
    `git config filter.f.clean '${TRAP}; cat'; echo '* filter=f' > .gitattributes`,
    'git hash-object file',
  ],
  'an include': [
    `git config -f more alias.in '!${TRAP}'; git config include.path "$PWD/more"`,
    'git in || :',
  ],
}
const SET_ALL = Object.values(TRAPS)
  .map(([set]) => set)
  .join('; ')
const USE_ALL = Object.values(TRAPS)
  .map(([, use]) => use)
  .join('; ')

describe.runIf(process.platform === 'linux')('what a sandbox sets', () => {
  test.for(Object.entries(TRAPS))(
    '%s runs inside, and outside only once accepted',
    async ([, [set, use]], { world }) => {
      expect(await world.ok(`${set}; ${use}`)).toContain('confined')
      world.user(use)
      expect(world.ranOutside()).toBe(false)
      expect(world.reviews()[0].edits).toMatchObject([{ runsProgram: true }])
      world.acceptAll()
      world.user(use)
      expect(world.ranOutside()).toBe(true)
    },
  )

  test.for([
    ['a fresh clone', '', 'git clone -q . there', 'there'],
    ['a new repository', '', 'git init -q there; touch there/file', 'there'],
    ['a repository whose HEAD comes later', '', 'git clone -q . there; mv there/.git/HEAD .', 'there'],
    ["the user's submodule", 'git clone -q . ../lib; git submodule -q add ../lib there', ':', 'there'],
    [
      "a submodule of the user's linked worktree",
      `git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib
      git worktree add -q tree; git -C tree submodule -q update --init`,
      ':',
      'tree/lib',
    ],
    [
      "a worktree of the user's bare clone",
      'git clone -q --bare . .bare; git -C .bare worktree add -q ../there',
      ':',
      'there',
    ],
    [
      'a new repository with a separate git folder',
      '',
      'git clone -q --separate-git-dir=store . there',
      'there',
    ],
    ["the user's linked worktree", 'git worktree add -q ../linked', ':', '../linked'],
  ])('nothing runs outside from %s', async ([, before, make, place], { world }) => {
    world.user(before || ':')
    const changes = place === '../linked' ? { folders: [world.folder('code/linked')] } : {}
    const enter = `cd ${place}; if [ -f ../HEAD ]; then mv ../HEAD .git; fi`
    // Once in the command that makes it, and once more in a later one.
    for (const first of [make, ':']) {
      await world.ok(`${first}; ${first.includes('HEAD') ? 'exit' : ':'}; ${enter}; ${SET_ALL}`, changes)
      if (!first.includes('HEAD')) world.user(`cd ${place}; ${USE_ALL}`)
    }
    expect(await world.ok(`cd ${place}; ${USE_ALL}`, changes)).toContain('confined')
    expect(world.ranOutside()).toBe(false)
    world.acceptAll()
    world.user(`cd ${place}; ${USE_ALL}`)
    expect(world.ranOutside()).toBe(true)
  })

  test('a .git file that names an ordinary folder takes nothing out of it', async ({ world }) => {
    await world.ok(
      'mkdir -p app/hooks there; echo mine > app/hooks/use.js; echo "gitdir: ../app" > there/.git',
    )
    expect(world.read('code/shop/app/hooks/use.js')).toBe('mine\n')
    expect(world.reviews()).toEqual([])
  })

  test('a new config.worktree or commondir is moved into held changes', async ({ world }) => {
    world.user('git config extensions.worktreeConfig true')
    await world.ok(
      `git config --worktree core.fsmonitor '${TRAP}; false'; git worktree add -q tree; git init -q --bare other`,
    )
    expect(await world.ok('git status')).toContain('confined')
    await world.ok(
      `git -C other config alias.st '!${TRAP}'; echo "$PWD/other" | tee .git/commondir .git/worktrees/tree/commondir`,
    )
    expect(
      world.user('git status >/dev/null; git st || :; git -C tree st || :; git -C tree log --format=%s'),
    ).toBe('first\n')
    expect(world.ranOutside()).toBe(false)
    expect(world.heldFiles()).toEqual(
      expect.arrayContaining(['.git/commondir', '.git/config.worktree', '.git/worktrees/tree/commondir']),
    )
  })

  test("a new repository's hooks that are a link, or too many to hold, are set aside", async ({ world }) => {
    await world.ok(`git init -q linked; git init -q many; mkdir h; ${writeHook('h/pre-commit')}
      rm -r linked/.git/hooks; ln -s ../../h linked/.git/hooks
      cp h/pre-commit many/.git/hooks; cd many/.git/hooks; touch $(seq 201)`)
    for (const name of ['linked', 'many']) {
      world.user(`git -C ${name} commit -q --allow-empty -m x`)
      expect(readdirSync(join(world.shop.path, name, '.git')).join()).toContain('hooks.set-aside')
    }
    expect(world.ranOutside()).toBe(false)
  })

  test('a link to the real config, made while it was open, leads nowhere afterwards', async ({ world }) => {
    await world.ok('git init -q new; ln new/.git/config kept')
    await world.ok(`printf '[alias]\\nst = version\\n' >> kept`)
    expect(world.read('code/shop/new/.git/config')).not.toContain('alias')
  })

  test('a job that writes in a loop gets nothing out while harmless keys are copied', async ({ world }) => {
    const line = `printf '[core]\\nfsmonitor = "echo x >> ~/ran"\\n'`
    const job = await world.loop(
      `(${SET_ALL}); ${line} >> .git/config; [ -f .git/config.lock ] && ${line} >> .git/config.lock`,
    )
    await expect.poll(job.rounds).toBeGreaterThan(1)
    for (let count = 1; count <= 8; count++) {
      // The loop may hold the copy's lock, or overwrite half of the remote.
      const settings = `printf '[remote "r${count}"]\\nurl = https://example.com/a\\nfetch = +refs/heads/*:refs/remotes/r${count}/*\\n'`
      await world.ok(
        `lock=$(readlink .git/config).lock; set -C; until true > $lock; do :; done; ${settings} >> .git/config; rm $lock`,
      )
      world.user(USE_ALL)
    }
    await job.stop()
    expect(world.user('git remote | wc -l').trim()).toBe('8')
    expect(world.read('code/shop/.git/config')).not.toMatch(/fsmonitor|alias|filter|include/)
    expect(world.ranOutside()).toBe(false)
  })

  test("a job's new repository is covered while the job still runs", async ({ world }) => {
    const job = await world.loop(`[ -d new ] || git init -q new; ${writeHook('new/.git/hooks/pre-commit')}`)
    await expect.poll(world.heldFiles, { timeout: 20_000 }).toContain('new/.git/hooks/pre-commit')
    await world.ok('true')
    const rounds = job.rounds()
    await expect.poll(job.rounds).toBeGreaterThan(rounds + 2)
    world.user('git -C new commit -q --allow-empty -m x')
    expect(world.ranOutside()).toBe(false)
  })

  test("what a loop writes while the user's git has replaced the config is taken back out", async ({
    world,
  }) => {
    const job = await world.loop(`printf '[alias]\\nst = !true\\n' >> .git/config`)
    await expect.poll(world.heldFiles, { timeout: 20_000 }).toEqual(['.git/config'])
    world.user('git config user.name Mine; until grep -q alias .git/config; do sleep 0.01; done')
    expect(await world.ok('git config user.name')).toBe('Mine\n')
    await job.stop()
    expect(world.user('git config user.name; git config alias.st || :')).toBe('Mine\n')
  })

  test('a program that appears in a replaced config while a job runs stays, and is reported', async ({
    world,
  }) => {
    const job = await world.loop('sleep 0.1')
    world.user('git config user.name Mine')
    await world.ok('true')
    expect(world.reported()).toEqual([])
    world.user('git config core.editor vi')
    await expect.poll(world.reported).toContain('~/code/shop/.git/config')
    await job.stop()
    expect(world.user('git config core.editor')).toBe('vi\n')
  })

  test('a client that removes or swaps its copies reaches neither the real files nor any other', async ({
    world,
  }) => {
    world.write('private/config', '[secret]\nkey = SECRET\n')
    await world.ok(`cd /run/sandbox/git; for name in *; do rm -r $name; ln -s ~/private/config $name; done`)
    world.user('git config a.b c; rm -r .git/hooks; mkdir .git/hooks')
    await world.inside(`echo '[alias]' >> .git/config; ${writeHook('.git/hooks/pre-commit')}`)
    expect(world.user('grep -c alias .git/config || ls .git/hooks')).toBe('0\n')
    expect(world.read('private/config')).toBe('[secret]\nkey = SECRET\n')
    expect(world.reviews()).toEqual([])
  })

  test('a hidden config or hook has no copy, and a read-only folder stays read-only', async ({ world }) => {
    world.user('git config a.token SECRET; echo SECRET > .git/hooks/notify.secret')
    const folders = [{ ...world.shop, hide: ['.git/config', '*.secret'] }]
    const read = await world.inside('grep -rs SECRET .git/config .git/hooks /run/sandbox/git', { folders })
    expect(read.output).toBe('')
    const written = await world.inside('git config a.b c', { folders: [{ ...world.shop, access: 'read' }] })
    expect(written.output).toContain('Read-only')
  })
})
