import { spawnSync } from 'node:child_process'
import { chmodSync, linkSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { fileTools } from '../files.fixture.ts'

function inChild(data, how, paths) {
  const script = join(import.meta.dirname, 'child.fixture.ts')
  return spawnSync(process.execPath, [script, data, how, ...paths], { env: {}, encoding: 'utf8' })
}

function mountSmallDisk(path, skip) {
  mkdirSync(path, { recursive: true })
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=256k', 'tmpfs', path]).status !== 0)
    skip('this user may not mount a tmpfs')
  onTestFinished(() => void spawnSync('umount', ['--lazy', path]))
}

test('a change that a crash interrupts is taken back at the next start, but not a save made since', async () => {
  const files = fileTools({ a: '', linked: 'old text', saved: 'old' })
  linkSync(files.path('linked'), files.path('twin'))
  await files.must('fs_write', { path: 'a', content: 'old a' })
  const paths = ['a', 'linked', 'saved', 'new/b'].map(files.path)
  expect(inChild(files.world.paths.data, 'crash', paths).signal).toBe('SIGKILL')
  expect(['a', 'twin'].map(files.text)).toEqual(['NEW CONTENT', 'NEW CONTENT'])
  // As a crash in the middle of the write in place would have left it.
  files.save('linked', 'NEW textENT')
  files.save('saved', 'by the user')

  files.restart()
  await expect
    .poll(() => files.world.events)
    .toMatchObject([{ summary: expect.stringContaining('was taken back') }])
  expect(files.names()).toEqual(['a', 'linked', 'saved', 'twin'])
  expect(files.names().map(files.text)).toEqual(['old a', 'old text', 'by the user', 'old text'])
  expect(files.pending()).toEqual([])
})

test('a full disk leaves every file whole, and no stray one', async ({ skip }) => {
  const files = fileTools()
  mountSmallDisk(files.path('disk'), skip)
  for (const name of ['a', 'b', 'linked']) files.save(`disk/${name}`, 'old\n')
  linkSync(files.path('disk/linked'), files.path('disk/twin'))
  const big = 'x'.repeat(300_000)
  const patch = (last) => `*** Update File: a\n-old\n+new\n*** Update File: ${last}\n-old\n+${big}`
  for (const call of [
    ...['a', 'linked', 'new/c'].map((name) => ['fs_write', { path: `disk/${name}`, content: big }]),
    ...['b', 'linked'].map((last) => ['fs_patch', { patch: patch(last), cwd: 'disk' }]),
  ]) {
    expect(await files.call(...call)).toEqual({
      code: 'unavailable',
      text: expect.stringMatching(/\/disk\/[\w/]+ cannot be written: the disk is full/),
    })
    expect(files.names('disk').map((name) => files.text(`disk/${name}`))).toEqual(Array(4).fill('old\n'))
  }
})

test('when the undo store is full, nothing is changed', async ({ skip }) => {
  const files = fileTools({ a: 'old' })
  const store = join(files.world.paths.data, 'undo')
  mountSmallDisk(store, skip)
  expect(() => writeFileSync(join(store, 'filler'), Buffer.alloc(300_000))).toThrow('ENOSPC')
  expect((await files.call('fs_write', { path: 'a', content: 'new' })).text).toContain(
    'the undo store cannot be written',
  )
  expect([files.text('a'), files.pending()]).toEqual(['old', []])
})

test('a folder moves to another file system and back', async ({ skip }) => {
  const files = fileTools({ 'src/a': 'a' })
  mountSmallDisk(files.path('disk'), skip)
  const { change_id } = await files.must('fs_manage', { action: 'move', path: 'src', to: 'disk/x/src' })
  expect(files.names()).toEqual(['disk', 'disk/x', 'disk/x/src', 'disk/x/src/a'])
  await files.must('fs_undo', { change_id })
  expect([files.names(), files.text('src/a')]).toEqual([['disk', 'src', 'src/a'], 'a'])
})

test("for an ordinary user, a file's own permission decides, and its owner stays", () => {
  const files = fileTools({ locked: 'old', shared: 'old', 'closed/open': 'old' })
  const modes = { '..': 0o777, '.': 0o777, locked: 0o444, shared: 0o666, 'closed/open': 0o666, closed: 0o555 }
  for (const [name, mode] of Object.entries(modes)) chmodSync(files.path(name), mode)
  onTestFinished(() => chmodSync(files.path('closed'), 0o755))
  const write = (...names) => inChild(files.path('../data'), 'as-user', names.map(files.path)).stdout
  expect(write('locked')).toMatch(/^denied: .* is read-only/)
  expect(write('shared', 'closed/open')).toBe('ok\n')
  expect(['locked', 'shared', 'closed/open'].map(files.text)).toEqual(['old', 'NEW CONTENT', 'NEW CONTENT'])
  expect(statSync(files.path('shared')).uid).toBe(process.getuid())
})
