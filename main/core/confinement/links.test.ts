import { execFileSync } from 'node:child_process'
import { setImmediate } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { fileTools } from '../../features/files/files.fixture.ts'

/** A repository with some scripts. The file tools and a confined command try to change the same files. */
function repository() {
  const files = fileTools({ 'scripts/run': 'mine', 'scripts/other': 'mine', 'hooks/pre-push': 'mine' })
  const env = { HOME: files.world.paths.home, PATH: process.env.PATH }
  const user = (script) => {
    execFileSync('sh', ['-ec', script], { cwd: files.shop, env })
    return setImmediate()
  }
  void user('git init -q')
  return {
    files,
    user,
    write: async (path) => (await files.call('fs_write', { path, content: 'agent' })).code,
    inside: (command) =>
      files.world.run(command, { confinement: { folders: files.folders, network: 'off' } }),
  }
}

describe.runIf(process.platform === 'linux')('the target of a link that executes later', () => {
  test.for([
    ['a hook', 'ln -s ../../scripts/run .git/hooks/pre-commit', 'scripts/run'],
    ['the hooks folder', 'rm -r .git/hooks; ln -s ../hooks .git/hooks', 'hooks/pre-push'],
    ['.envrc, by a whole path', 'ln -s "$PWD/scripts/run" .envrc', 'scripts/run'],
    [
      'a chain',
      'ln -s scripts dir; ln -s dir/run step; ln -s ../../step .git/hooks/pre-commit',
      'scripts/run',
    ],
    ['a hook in a linked folder', 'ln -s hooks .husky; ln -s ../scripts/run hooks/pre-commit', 'scripts/run'],
    ['core.hooksPath', 'git config core.hooksPath hooks; ln -s ../scripts/run hooks/a', 'scripts/run'],
    [
      'a nested hook',
      'mkdir -p .claude/hooks/a; ln -s ../../../scripts/run .claude/hooks/a/b',
      'scripts/run',
    ],
    ['a folder on the way', 'ln -s hooks .vscode; echo mine > hooks/tasks.json', 'hooks/tasks.json'],
    ['the .envrc of another package', 'mkdir api; ln -s ../scripts/run api/.envrc', 'scripts/run'],
    ['a shell profile', 'ln -s shop/scripts/run ../.zshrc', 'scripts/run'],
  ])('is protected for %s', async ([, script, target]) => {
    const { files, user, write, inside } = repository()
    await user(script)
    const before = files.text(target)
    expect(await write(target)).toBe('approval_pending')
    const folder = target.split('/')[0]
    expect(
      (await files.call('fs_manage', { action: 'delete', path: folder, recursive: true })).code,
    ).not.toBe('ok')
    expect((await inside(`echo agent >> ${target} || rm ${target} || mv ${folder} moved`)).code).not.toBe(0)
    expect(files.text(target)).toBe(before)
    expect([await write('scripts/other'), (await inside('echo a >> scripts/other')).code]).toEqual(['ok', 0])
  })

  test('is protected once the link is made, and no longer once it is removed', async () => {
    const { files, user, write, inside } = repository()
    const attempts = async () => [
      await write('scripts/run'),
      (await inside('echo a >> scripts/run')).code === 0,
    ]
    expect(await attempts()).toEqual(['ok', true])
    await user('ln -s ../../scripts/run .git/hooks/pre-commit')
    expect(await attempts()).toEqual(['approval_pending', false])
    await user('rm .git/hooks/pre-commit')
    await files.must('fs_read', { path: 'scripts/run' })
    expect(await write('scripts/run')).toBe('ok')
  })

  test('asks before it is made, and is read-only after a command has made it', async () => {
    const { files, user, write, inside } = repository()
    await user('ln -s env/dev.sh .envrc')
    expect(await write('env/dev.sh')).toBe('approval_pending')
    await inside('mkdir env; echo first > env/dev.sh')
    expect((await inside('echo second > env/dev.sh')).code).not.toBe(0)
    expect(files.text('env/dev.sh')).toBe('first\n')
    expect(files.world.notices.list().flatMap(({ lines }) => lines)).toContain('~/shop/env/dev.sh')
  })

  test('includes a link in the middle of a chain, and survives a loop or a link to the project', async () => {
    const { files, user, write, inside } = repository()
    await user('ln -s scripts/run step; ln -s step .envrc; ln -s .husky .husky; ln -s ../.. .git/hooks/up')
    expect((await files.call('fs_manage', { action: 'delete', path: 'step' })).code).toBe('approval_pending')
    expect([await write('new'), (await inside('touch newer')).code]).toEqual(['ok', 0])
  })
})

test.runIf(process.platform === 'linux')(
  'the file tools ask about the config and hooks that a .git file leads to',
  async () => {
    const { user, write } = repository()
    await user('git init -q --separate-git-dir=store there')
    for (const path of ['store/config', 'store/hooks/pre-commit', 'store/commondir'])
      expect(await write(path)).toBe('approval_pending')
    expect(await write('store/description')).toBe('ok')
  },
)
