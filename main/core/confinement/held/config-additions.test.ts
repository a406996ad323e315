// The code for macOS, in a Linux sandbox that is not allowed to cover a file, so the real config is read-only.
import { describe, expect, onTestFinished, test } from 'vitest'
import { bubblewrap } from '../bubblewrap.ts'
import { heldWorld, TRAP, writeHook } from './held.fixture.ts'

function worldWithoutCovers() {
  const world = heldWorld({ backend: { ...bubblewrap(), copiesAt: undefined } })
  onTestFinished(() => world.close())
  world.write(
    '.gitconfig',
    '[user]\nname = Test User\nemail = user@example.com\n[init]\ndefaultBranch = main\n',
  )
  world.user(`git init -q; git commit -q --allow-empty -m first; git init -q --bare .git/server
    git remote add origin .git/server; git push -q origin main:topic`)
  return world
}

describe.runIf(process.platform === 'linux')('where nothing can be mounted', () => {
  test('a remote and tracking reach the real config, and other settings are held', async () => {
    const world = worldWithoutCovers()
    await world.ok(`git remote add fork https://example.com/shop; git switch -q topic
      git config branch.topic.remote origin; git config --local branch.topic.merge refs/heads/topic`)
    expect(world.user('git remote; git rev-parse --abbrev-ref @{u}')).toBe('fork\norigin\norigin/topic\n')
    expect(
      await world.ok(`git -C . config alias.st '!${TRAP}'; git st; git config --get-all remote.fork.url`),
    ).toBe('confined\nhttps://example.com/shop\n')
    world.user('git st || :')
    expect(world.ranOutside()).toBe(false)
    expect(world.heldFiles()).toEqual(['.git/config'])
    expect(await world.ok('git config --unset alias.st; git config alias.st || echo $?')).toBe('1\n')
    expect(world.reviews()).toEqual([])
  })

  test('what would stop halfway is refused before anything is changed', async () => {
    const world = worldWithoutCovers()
    const state = () =>
      world.user('git for-each-ref; git -C .git/server for-each-ref; cat .git/HEAD .git/config')
    const before = state()
    for (const command of [
      'branch -m next',
      'push -qu origin main',
      'switch --track origin/topic',
      'remote rm origin',
    ])
      expect(await world.inside(`git ${command}`)).toMatchObject({
        code: 128,
        output: expect.stringContaining('nothing was changed'),
      })
    expect(state()).toBe(before)
  })

  test("a fresh clone's settings and hooks are held, and its settings go on working inside", async () => {
    const world = worldWithoutCovers()
    await world.ok(`git clone -q . fresh; ${writeHook('fresh/.git/hooks/pre-commit')}`)
    await world.ok(`cd fresh; git pull -q; git config alias.st '!${TRAP}'`)
    world.user('cd fresh; git st || git commit -q --allow-empty -m x')
    expect(world.ranOutside()).toBe(false)
    world.user('git -C fresh config user.name Mine')
    expect(await world.ok('cd fresh; git st; git config user.name')).toBe('confined\nMine\n')
    expect(world.user('git -C fresh config user.name')).toBe('Mine\n')
    await world.ok('rm -rf fresh')
  })
})
