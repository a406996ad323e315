import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { sandboxHint } from './hints.ts'
import { test } from './sandbox.fixture.ts'

function repository(world, config = '') {
  world.write(
    '.gitconfig',
    `[user]\nname = Test User\nemail = user@example.com\n[init]\ndefaultBranch = main\n${config}`,
  )
  world.user('git init -q; git commit -q --no-gpg-sign --allow-empty -m first')
}

const reported = (world) => world.notices.list().flatMap(({ lines }) => lines)

describe.runIf(process.platform === 'linux')('git in a sandbox', () => {
  test("commits under the user's name, from included files too, and sees none of their tokens", async ({
    world,
  }) => {
    world.write('.gitconfig-work', '[user]\nemail = work@example.com\n[github]\ntoken = SECRET\n')
    world.write('.ignore-all', '*.log\n')
    repository(
      world,
      '[includeIf "gitdir:~/code/"]\npath = .gitconfig-work\n[core]\nexcludesFile = ~/.ignore-all\n[http]\nextraHeader = Bearer SECRET\n',
    )
    const { output } = await world.inside(
      'touch a b.log; git add .; git commit -qm second; git show --name-only --format="%an %ae"',
    )
    expect(output).toBe('Test User work@example.com\n\na\n')
    expect((await world.inside('git config -l')).output).not.toContain('SECRET')

    world.user('git config --global user.name Renamed')
    expect((await world.inside('git config user.name')).output).toBe('Renamed\n')
  })

  test('leaves a sibling worktree outside the folder alone', async ({ world }) => {
    repository(world)
    world.user('git worktree add -q ../sibling; echo private > ../sibling/file')
    expect(await world.inside('git worktree prune; git gc -q; ls -A ../sibling')).toMatchObject({
      output: '.git\n',
    })
    expect(world.user('git worktree list')).toContain('sibling')
    expect(world.user('git status --short', join(world.home, 'code/sibling'))).toBe('?? file\n')
  })

  test('works in a linked worktree, whose pointers stay read-only', async ({ world }) => {
    repository(world)
    world.user('git worktree add -q ../linked; echo private > file')
    const folders = [world.folder('code/linked')]
    expect(await world.inside('touch a; git add a; git commit -qm linked', { folders })).toMatchObject({
      code: 0,
      output: '',
    })
    expect(world.user('git log -1 --format=%s linked')).toBe('linked\n')
    for (const path of ['.git', '../shop/.git/worktrees/linked/commondir'])
      expect((await world.inside(`echo x > ${path}`, { folders })).output).toMatch(/Read-only/)
    expect((await world.inside('cat ../shop/file', { folders })).code).toBe(1)
  })

  test('adds, uses and removes a worktree inside the folder without an alarm', async ({ world }) => {
    repository(world)
    world.settings.folders = [world.shop]
    expect(await world.inside('git worktree add -q .worktrees/one')).toMatchObject({ code: 0 })
    const worktree = world.folder('code/shop/.worktrees/one')
    for (const folders of [[worktree], [worktree, { ...world.shop, access: 'read' }]])
      expect(await world.inside('git commit -q --allow-empty -m more', { folders })).toMatchObject({
        code: 0,
      })
    expect(await world.inside('git worktree remove .worktrees/one')).toMatchObject({ code: 0, output: '' })
    expect(reported(world)).toEqual([])
  })

  test('is not shown another repository or file because a project points at it', async ({ world }) => {
    repository(world)
    world.user('git worktree add -q ../linked')
    world.write('forged/.git', `gitdir: ${world.shop.path}/.git/worktrees/linked\n`)
    expect((await world.inside('ls ~/code/shop/.git', { folders: [world.folder('forged')] })).output).toMatch(
      /No such file/,
    )

    world.write('private/.git', 'private')
    world.write('code/shop/.git/worktrees/forged/gitdir', join(world.home, 'private/.git'))
    expect((await world.inside('cat ~/private/.git')).output).toMatch(/No such file/)
  })

  test('cannot add a worktree beside the folder', async ({ world }) => {
    repository(world)
    const { code, output } = await world.inside('git worktree add ../x')
    expect(code).not.toBe(0)
    expect(sandboxHint(output, world.confinement)).toContain('unconfined')
  })

  test('cannot write hooks in the work tree, or swap the folder that holds them', async ({ world }) => {
    repository(world)
    world.user(
      'mkdir -p .husky tools/hooks .vscode; touch .vscode/tasks.json .mcp.json; git config core.hooksPath tools/hooks',
    )
    for (const command of [
      ...['.husky/pre-commit', 'tools/hooks/pre-commit', '.vscode/tasks.json', '.mcp.json'].map(
        (path) => `echo x > ${path}`,
      ),
      ...['mv .git x', 'mv tools x', 'mv .vscode x', 'rm .mcp.json', 'rm .git/config'],
    ])
      expect((await world.inside(command)).output, command).toMatch(/Read-only|busy|cross-device/)
    expect((await world.inside('unshare -Urm umount .git/hooks')).code).not.toBe(0)
    expect(reported(world)).toEqual([])
    for (const path of ['.git/hooks/pre-commit', 'tools/hooks/pre-commit', '.vscode/tasks.json'])
      expect(world.places.natureOf(join(world.shop.path, path), [world.shop])).toBe('executes-later')
  })

  test('still cannot write a config that the user has replaced, nor can a job that was running', async ({
    world,
  }) => {
    repository(world)
    const job = await world.start('read go; echo added >> .git/config', {
      confinement: world.confinement,
      stdio: ['pipe', 'pipe', 'pipe'],
    })
    for (const value of ['one', 'two']) {
      world.user(`git config user.name ${value}; git config user.email ${value}`)
      expect((await world.inside('git config user.name; echo added >> .git/config')).output).toBe(
        `${value}\n`,
      )
    }
    job.pipes[0].end('\n')
    await job.exited
    expect(world.read('code/shop/.git/config')).not.toContain('added')
    expect(reported(world)).toEqual([])
  })

  test('is kept from the hooks of a repository that the user adds, however deep', async ({ world }) => {
    await world.inside('true')
    // Some milliseconds later, so that its time of birth is plainly after the command.
    world.user('sleep 0.03; git init -q a/b/c/d/e/f')
    const cwd = join(world.shop.path, 'a/b/c/d/e/f')
    const write = await world.start('echo x > .git/hooks/pre-commit; echo done; exec sleep 60', {
      confinement: world.confinement,
      cwd,
    })
    await expect.poll(write.output).toBe('done\n')
    expect(existsSync(join(cwd, '.git/hooks/pre-commit'))).toBe(false)
  })

  test('has a new file that executes later reported, and read-only from the next command', async ({
    world,
  }) => {
    repository(world)
    await world.inside('mkdir .vscode; echo {} > .vscode/tasks.json; echo {} > .mcp.json')
    const names = ['.vscode/tasks.json', '.mcp.json'].map((name) => `~/code/shop/${name}`)
    await expect.poll(() => reported(world)).toEqual(expect.arrayContaining(names))
    expect((await world.inside('echo x > .mcp.json')).output).toMatch(/Read-only/)
    expect(JSON.stringify(world.events)).toContain('.mcp.json')
  })

  test('has a project that was swapped for a copy reported', async ({ world }) => {
    world.user('git init -q project; echo {} > project/.mcp.json')
    await world.inside('mv project old; mkdir project; echo changed > project/.mcp.json')
    await expect.poll(() => reported(world)).toContain('~/code/shop/project/.mcp.json')
  })

  test('explains a commit that the user would have signed', async ({ world }) => {
    repository(world, '[commit]\ngpgSign = true\n[gpg]\nformat = ssh\n[user]\nsigningKey = ~/.ssh/id.pub\n')
    const { code, output } = await world.inside('git commit --allow-empty -m signed')
    expect(code).not.toBe(0)
    expect(sandboxHint(output, world.confinement)).toContain('signs commits')
    expect(existsSync(join(world.home, '.ssh'))).toBe(false)
  })
})
