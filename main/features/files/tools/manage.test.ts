import { chmodSync, existsSync, lstatSync, mkdirSync, readlinkSync, statSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { fileTools } from '../files.fixture.ts'

const modeOf = (path) => statSync(path).mode & 0o7777

test('a folder is copied, moved and deleted with its modes and links, and each can be undone', async () => {
  const files = fileTools({ 'src/a': 'a', 'src/deep/big': Buffer.alloc(3_000_000, 7), outside: 'stays' })
  mkdirSync(files.path('src/empty'), 0o710)
  chmodSync(files.path('src/a'), 0o751)
  symlinkSync('../outside', files.path('src/link'))
  const tree = (root) =>
    files.names(root).map((name) => {
      const path = files.path(`${root}/${name}`)
      const stats = lstatSync(path)
      return [
        name,
        stats.mode,
        stats.isSymbolicLink() ? readlinkSync(path) : stats.isFile() && files.text(path),
      ]
    })
  const original = tree('src')

  const copy = await files.must('fs_manage', { action: 'copy', path: 'src', to: 'x/copy' })
  const move = await files.must('fs_manage', { action: 'move', path: 'x/copy', to: 'y/moved' })
  expect(tree('y/moved')).toEqual(original)
  const deletion = await files.must('fs_manage', { action: 'delete', path: 'y/moved' })
  expect([files.names('y'), files.text('outside')]).toEqual([[], 'stays'])

  await files.must('fs_undo', { change_id: deletion.change_id })
  expect(tree('y/moved')).toEqual(original)
  await files.must('fs_undo', { change_id: move.change_id })
  await files.must('fs_undo', { change_id: copy.change_id })
  expect([existsSync(files.path('x')), existsSync(files.path('y')), tree('src')]).toEqual([
    false,
    false,
    original,
  ])
})

test('a move or a copy never lands on what exists, even if that appears after the decision', async () => {
  const files = fileTools({ a: 'a', b: 'b', 'dir/c': 'c' })
  for (const action of ['move', 'copy']) {
    expect((await files.call('fs_manage', { action, path: 'a', to: 'b' })).code).toBe('conflict')
    expect((await files.call('fs_manage', { action, path: 'a', to: 'dir' })).text).toContain(
      'end "to" with a slash',
    )
    expect((await files.call('fs_manage', { action, path: 'dir', to: 'dir/in' })).code).toBe('invalid_input')
    const meanwhile = () => files.save(action, 'late')
    expect((await files.call('fs_manage', { action, path: 'a', to: action }, { meanwhile })).code).toBe(
      'conflict',
    )
  }
  await files.must('fs_manage', { action: 'move', path: 'a', to: 'dir/' })
  await files.must('fs_manage', { action: 'move', path: 'dir/', to: 'lib/' })
  expect(['lib/a', 'b', 'move', 'copy'].map(files.text)).toEqual(['a', 'b', 'late', 'late'])
})

test('moving and deleting a symlink leave its target alone', async () => {
  const files = fileTools({ '../outside/a': 'a' })
  symlinkSync('../outside', files.path('link'))
  await files.must('fs_manage', { action: 'move', path: 'link', to: 'other' })
  await files.must('fs_manage', { action: 'delete', path: 'other/' })
  expect([files.names(), files.text('../outside/a')]).toEqual([[], 'a'])
})

test('chmod takes octal and symbols but no set-ID bit, and mkdir makes parents', async () => {
  const files = fileTools({ a: '' })
  const chmod = async (to) => [
    (await files.call('fs_manage', { action: 'chmod', path: 'a', to })).code,
    modeOf(files.path('a')),
  ]
  expect(await chmod('640')).toEqual(['ok', 0o640])
  expect(await chmod('u+x,g=,o+r')).toEqual(['ok', 0o704])
  expect(await chmod('4755')).toEqual(['invalid_input', 0o704])
  const { change_id } = await files.must('fs_manage', { action: 'chmod', path: 'a', to: '000' })
  await files.must('fs_undo', { change_id })
  expect(modeOf(files.path('a'))).toBe(0o704)

  await files.must('fs_manage', { action: 'mkdir', path: 'x/y' })
  const again = await files.must('fs_manage', { action: 'mkdir', path: 'x/y' })
  await files.must('fs_undo', { change_id: again.change_id })
  expect(files.names()).toEqual(['a', 'x', 'x/y'])
  expect((await files.call('fs_manage', { action: 'move', path: 'a' })).text).toBe('move needs "to".')
})
