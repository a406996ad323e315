import { describe, expect, onTestFinished, test } from 'vitest'
import { gitWorld } from './git-guard.fixture.ts'
import { trackedPaths } from './tracked-paths.ts'

function worldWithHiddenFiles() {
  const world = gitWorld(
    `mkdir keys; for name in keys/prod.pem .env.example app; do echo committed > $name; done
    git add -A; git commit -qm first; echo secret | tee keys/prod.pem .env.example > .env`,
    ['keys/', '.env*'],
  )
  onTestFinished(() => world.close())
  return world
}

describe.runIf(process.platform === 'linux')('a hidden file that git tracks', () => {
  test("looks unchanged inside, stays unreadable, and keeps the user's edit", async () => {
    const world = worldWithHiddenFiles()
    const { code, output } = await world.inside(`set -e; git status --short; git diff; git diff HEAD
      echo two > app; git commit -qam second; echo three > app; git add -A; git stash -qu; git stash pop -q
      git reset -q --hard; git switch -qc next HEAD~; git merge -q main; git clean -qfd; git -C . status --short
      cat keys/prod.pem 2>/dev/null || cat .env.example 2>/dev/null || git grep secret :/ || git show --format= --name-status`)
    expect({ code, output }).toEqual({ code: 0, output: 'M\tapp\n' })
    expect(world.user('git status --short; git ls-files -t; cat keys/prod.pem .env.example .env')).toBe(
      ' M .env.example\n M keys/prod.pem\n?? .env\nH .env.example\nH app\nH keys/prod.pem\nsecret\nsecret\nsecret\n',
    )
  })

  test('stops a switch that would change it, before anything is changed', async () => {
    const world = worldWithHiddenFiles()
    world.user('echo two > app; git commit -qam second')
    const before = world.state()
    for (const run of [world.inside, (command) => world.changing(['.env.example'], command)])
      expect((await run('git switch --detach HEAD~')).output).toMatch(
        /hidden: .*\.env\.example.*ask the user/,
      )
    expect(world.state()).toBe(before)
  })

  test('is named in a warning about the history, which an untracked one is not', async () => {
    const world = worldWithHiddenFiles()
    await world.inside(':')
    await expect
      .poll(() =>
        world.notices
          .list()
          .find(({ id }) => id === 'hidden-in-history')
          ?.lines.slice(0, -1),
      )
      .toEqual(['~/code/shop/.env.example', '~/code/shop/keys/prod.pem'])
  })

  test('looks unchanged from the repository above its submodule', async () => {
    const world = gitWorld(
      `git init -q ../lib; echo one > ../lib/.env.example; git -C ../lib add -A; git -C ../lib commit -qm lib
      git submodule -q add ../lib lib; git commit -qm first`,
      ['.env*'],
    )
    onTestFinished(() => world.close())
    const look = 'git status --short; git diff; git status --short'
    expect((await world.inside(look)).output).toBe('')
    world.user('touch .env.example; git add -A; git commit -qm second')
    expect((await world.inside(look)).output).toBe('')
    expect((await world.inside('touch lib/new; git status --short')).output).toBe(' ? lib\n')
  })

  test('keeps its worktree from being half removed, as a protected file does', async () => {
    const world = worldWithHiddenFiles()
    world.user(
      'git worktree add -q --detach trees/users $(git commit-tree -m empty $(git mktree < /dev/null)); sleep 0.05',
    )
    await world.inside('git worktree add -q trees/own')
    const before = world.state() + world.user('git worktree list')
    for (const command of ['remove --force trees/own', 'remove -f own', 'remove ./trees/users/'])
      expect((await world.inside(`git worktree ${command}`)).output).toMatch(/changed nothing.*ask the user/)
    expect(world.state() + world.user('git worktree list')).toBe(before)
  })

  test('does not stop `git add -A` if it is untracked, and the user made it after the sandbox began', async () => {
    const world = gitWorld('git commit -q --allow-empty -m first', ['.env*'])
    onTestFinished(() => world.close())
    await world.inside(':')
    world.user('echo secret > .env.local')
    expect((await world.inside('touch a; git add -A; git status --short')).output).toBe('A  a\n')
  })

  test("does not make `git clean` delete what the repository's own core.excludesFile names", async () => {
    const world = worldWithHiddenFiles()
    world.user('echo notes > .git/mine; git config core.excludesFile .git/mine; touch notes junk')
    await world.inside('git clean -fd')
    expect(world.user('ls')).toBe('app\nkeys\nnotes\n')
  })

  test('looks unchanged when the user starts to track it later', async () => {
    const world = gitWorld('echo secret > .env; git commit -q --allow-empty -m first; touch a; git add a', [
      '.env',
    ])
    onTestFinished(() => world.close())
    expect((await world.inside('git diff; git diff')).output).toBe('')
    world.user('git add .env; mkdir late; echo secret > late/.env; git add late; git commit -qm second')
    expect(await world.inside('git diff; git status --short')).toMatchObject({ code: 0, output: '' })
  })
})

test.for([
  'git add -A',
  'git add -N .',
  'git add -A; git update-index --index-version 4',
  'git add -A; git update-index --split-index',
  'rm -rf .git; git init -q --object-format=sha256; git add -A',
])('the index is read as git reads it after `%s`', async (command) => {
  const world = gitWorld(
    `mkdir -p ${'d'.repeat(200)}; touch a ab abcdefgh ${'d'.repeat(200)}/x é z; ${command}`,
  )
  onTestFinished(() => world.close())
  const listed = world.user('git ls-files -z').split('\0').slice(0, -1)
  expect(listed).toHaveLength(6)
  expect(await trackedPaths(world.shop.path, () => true)).toEqual(listed)
})
