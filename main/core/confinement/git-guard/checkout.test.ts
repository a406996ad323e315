import { relative } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { sandboxHint } from '../hints.ts'
import { filesNamedIn, gitWorld } from './git-guard.fixture.ts'

const HOOK = '.husky/pre-commit'
// `fix` and `plain` change no protected file, `main` changes the hook, and `env` changes .envrc.
const HISTORY = `mkdir .husky; for name in ${HOOK} .husky/pre-push .envrc app; do echo one > $name; done
  git add -A; git commit -qm first; git tag first
  change() { git switch -qC $1 first; echo $1 > $2; echo $1 > $1.txt; git add -A; git commit -qm $1; git tag was-$1; }
  change main ${HOOK}; change env .envrc; change plain other; change fix app
  git remote add origin .; git config alias.up 'rebase main'`
const RESET = `git rebase --quit 2>/dev/null || :; git checkout -qf -B fix was-fix; git stash clear; git clean -qfd -e .husky`

describe.runIf(process.platform === 'linux')('a git command that would change a protected file', () => {
  let world
  beforeAll(() => {
    world = gitWorld(HISTORY)
  })
  afterAll(() => world.close())

  test.for([
    ['git switch main', [HOOK]],
    ['git checkout env', ['.envrc']],
    ['git rebase main', [HOOK]],
    ['git rebase env', ['.envrc', HOOK], 'git cherry-pick main'],
    ['git rebase --autostash main', [HOOK], 'echo more >> app'],
    ['git up', [HOOK]],
    ['env -i HOME="$HOME" /usr/bin/git -C .husky merge --no-edit env', ['.envrc']],
    ['git pull --rebase origin main', [HOOK]],
    ['git pull --no-rebase --no-edit origin env', ['.envrc']],
    ['git cherry-pick plain env', ['.envrc']],
    ['git revert --no-edit HEAD', [HOOK], 'git cherry-pick main'],
    ['git stash', ['.envrc'], 'echo mine | tee app > .envrc'],
    ['git stash -u', ['.husky/mine'], 'echo mine | tee app > .husky/mine'],
    ['git stash pop', [HOOK], `echo mine | tee app > ${HOOK}; git stash`],
    ['git reset --hard main', [HOOK]],
    ['git restore .', ['.envrc'], 'echo mine | tee app > .envrc'],
    ['git switch --orphan empty', ['.envrc', HOOK, '.husky/pre-push']],
  ])('`%s` changes nothing, and completes once it may change %j', async ([command, names, setUp = ':']) => {
    world.user(`${RESET}; ${setUp}`)
    const before = world.state()
    const refused = await world.inside(command)
    expect(refused.code).not.toBe(0)
    expect(world.state()).toBe(before)
    const files = filesNamedIn(refused.output)
    expect(files.map((file) => relative(world.shop.path, file)).sort()).toEqual(names)

    const allowed = await world.changing(files, command)
    expect(allowed.code, allowed.output).toBe(0)
    expect(allowed.output).not.toMatch(/unable to|warning/)
    expect(world.state()).not.toBe(before)
    expect(world.user('git diff --name-only').replace(/^app\n/, '')).toBe(
      command.endsWith('pop') ? `${HOOK}\napp\n` : '',
    )
  })

  test('runs at once if it leaves those files alone, even when the user has edited one', async () => {
    world.user(`${RESET}; echo mine > .envrc`)
    const { code, output } = await world.inside(`set -e; git switch -q plain; git switch -q -
      git merge -q --no-edit plain; echo x > app; git stash -q -- app; git stash pop -q; git reset -q first`)
    expect(code, output).toBe(0)
  })

  test('a rebase that stopped at a conflict goes on without a request, and asks before it aborts', async () => {
    world.user(
      `${RESET}; git switch -qC clash main; echo clash > app; git commit -qam clash; git switch -q fix`,
    )
    expect((await world.changing([HOOK], 'git rebase clash')).output).toContain('CONFLICT')
    const before = world.state()
    expect(filesNamedIn((await world.inside('git rebase --abort')).output)).toEqual([
      `${world.shop.path}/${HOOK}`,
    ])
    expect(world.state()).toBe(before)
    expect((await world.inside('echo both > app; git add app; git rebase --continue')).code).toBe(0)
    expect(world.user(`git status --short; cat app ${HOOK}`)).toBe('both\nmain\n')
  })

  test('is led to protected_files, and not out of the sandbox', async () => {
    world.user(RESET)
    const hint = sandboxHint((await world.inside('git rebase main')).output, world.confinement)
    expect(hint).toContain('protected_files')
    expect(hint).not.toContain('unconfined')
  })

  test('may change the named files alone, and the next command may not', async () => {
    world.user(RESET)
    const attempt = `for name in ${HOOK} .envrc .husky/pre-push; do (echo x > $name) 2>/dev/null && echo $name; done
      rm .husky/pre-push 2>/dev/null; mv .husky moved 2>/dev/null; ls .husky/pre-push`
    expect((await world.changing([HOOK], attempt)).output).toBe(`${HOOK}\n.husky/pre-push\n`)
    expect((await world.changing(['.envrc'], `rm .envrc; ${attempt}`)).output).toBe(
      '.envrc\n.husky/pre-push\n',
    )
    expect((await world.inside(attempt)).output).toBe('.husky/pre-push\n')
  })

  test('raises no banner for the files that the user allowed, but does for one that it adds beside them', async () => {
    world.user(RESET)
    for (const { id } of world.notices.list()) world.notices.dismiss(id)
    expect((await world.changing([HOOK, '.envrc'], 'git merge --no-edit main env')).code).toBe(0)
    // This banner comes after any that the merge has raised.
    await world.changing([HOOK], 'mkdir marker; echo x > marker/.envrc')
    const named = () => world.notices.list().flatMap(({ lines }) => lines.slice(0, -1))
    await expect.poll(named).toEqual(['~/code/shop/marker/.envrc'])
    await world.changing([HOOK], 'echo x > .husky/post-merge')
    await expect.poll(named).toContain('~/code/shop/.husky')
  })
})
